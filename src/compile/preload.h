/* What preload.c and the worker say to each other. A question is one letter and then a path. */
#pragma once

#include <sys/stat.h>

/* Holds the number of the socket. */
#define KILN_SERVER_VARIABLE "JITKILN_FILE_SERVER"
/* Is set if no file in memory has the path of a real one, so that what the disk lacks is missing.
 */
#define KILN_TRUSTS_DISK_VARIABLE "JITKILN_TRUSTS_DISK"

/* KILN_MISSES gets no answer. Most opens are misses, and waiting costs more than the look. */
enum { KILN_RUNS = 'r', KILN_OPENS = 'o', KILN_STATS = 's', KILN_MISSES = 'm' };
enum { KILN_LONGEST_PATH = 8192 };

/* A file that is opened comes with it. If none does, the preprocessor opens the path itself. */
struct kiln_file_answer { /* NOLINT(readability-identifier-naming) */
    int error;
    struct stat status;
};
