/* What preload.c and the worker say to each other. A question is one letter and then a path. */
#pragma once

#include <sys/stat.h>

/* Holds the number of the socket. */
#define KILN_SERVER_VARIABLE "JITKILN_FILE_SERVER"

enum { KILN_RUNS = 'r', KILN_OPENS = 'o', KILN_STATS = 's', KILN_LONGEST_PATH = 8192 };

/* A file that is opened comes with it. If none does, the preprocessor opens the path itself. */
struct kiln_file_answer { /* NOLINT(readability-identifier-naming) */
    int error;
    struct stat status;
};
