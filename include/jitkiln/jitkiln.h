/* SPDX-License-Identifier: Apache-2.0 */

/* jitkiln: compile CUDA C++ at run time, link it, and launch it. This header is the reference.
 *
 *   program --build--> binary --load--> module --+-- kernel --> launch
 *                                                +-- symbol
 *
 * These rules hold for every declaration unless its comment says otherwise.
 *
 * Errors. A call that can fail returns a jitkiln_status and takes `error` last. `error` may be
 * NULL. If it is not, *error becomes NULL on success, and on failure an error that the caller
 * releases. A failed call sets a handle that it would have returned to NULL, and changes none of
 * your values or settings; what it built, loaded or opted in to on the way may stay. Only a write
 * to the GPU that the driver fails can be left half done; repeating it mends that.
 *
 * Ownership. Handles are opaque and reference counted. A handle returned through a pointer is a
 * new reference that the caller releases. A handle keeps alive all that it needs, so handles can be
 * released in any order, on any thread, and after the driver has shut down. `retain` returns its
 * argument. `retain` and `release` accept NULL. The library copies what it needs of every argument
 * before it returns. Strings and bytes that it returns live as long as the handle that was asked.
 * A handle is const where the call only reads it.
 *
 * Threads. Every call is thread-safe, except that a program must not be used by any other thread
 * while one changes it. Callbacks run only on a thread that is calling jitkiln.
 *
 * Structs. Zero a struct and set `struct_size` to its sizeof. Structs only grow, and a zero field
 * means the default. Fields that this library does not know come back as zero, and must be zero
 * going in. A smaller `struct_size` leaves the later fields out. Enums grow too, so expect values
 * that you do not know.
 *
 * CUDA. A stream is a CUstream or cudaStream_t; NULL is the legacy default stream. A call works in
 * the context of its stream, else in the thread's current context, else in the primary context of
 * device 0. Only jitkiln_device_set_current changes the thread's current context. Nothing before
 * jitkiln_module_load needs a driver, provided that the program names its targets.
 *
 * Debugging. The variables JITKILN_DEBUG, JITKILN_LOG and JITKILN_DUMP add checks and output to any
 * program; see docs/guides/troubleshooting.md. Without JITKILN_LOG the library prints nothing.
 *
 * Text is NUL-terminated unless it comes with a size. A flag is an int32_t, and nonzero is true. */

#ifndef JITKILN_JITKILN_H
#define JITKILN_JITKILN_H

#include <stddef.h>
#include <stdint.h>

#define JITKILN_VERSION_MAJOR 1
#define JITKILN_VERSION_MINOR 1
#define JITKILN_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

typedef struct jitkiln_error jitkiln_error;
typedef struct jitkiln_compiler jitkiln_compiler;
typedef struct jitkiln_program jitkiln_program;
typedef struct jitkiln_job jitkiln_job;
typedef struct jitkiln_binary jitkiln_binary;
typedef struct jitkiln_module jitkiln_module;
typedef struct jitkiln_kernel jitkiln_kernel;
typedef struct jitkiln_symbol jitkiln_symbol;
typedef struct jitkiln_family jitkiln_family;
typedef struct jitkiln_batch jitkiln_batch;
typedef struct jitkiln_event jitkiln_event;
typedef struct jitkiln_layout jitkiln_layout;
typedef struct jitkiln_search jitkiln_search;
typedef struct jitkiln_tuner jitkiln_tuner;
typedef struct jitkiln_report jitkiln_report;

/* The version of the library in use, as "MAJOR.MINOR.PATCH". The string is static. */
const char* jitkiln_get_version(void);

/* ==== Errors ================================================================================== */

typedef int32_t jitkiln_status;
enum {
    JITKILN_OK = 0,
    JITKILN_ERROR_INVALID_ARGUMENT = 1, /* also a kernel argument that does not match */
    JITKILN_ERROR_NOT_FOUND = 2,        /* no such kernel, symbol, constant or library */
    JITKILN_ERROR_IO = 3,
    JITKILN_ERROR_NO_TOOLKIT = 4, /* NVRTC or nvJitLink was not found or does not load */
    JITKILN_ERROR_NO_DEVICE = 5,  /* no driver, or no GPU */
    JITKILN_ERROR_COMPILE = 6,
    JITKILN_ERROR_LINK = 7,
    JITKILN_ERROR_BAD_IMAGE = 8, /* an input or bundle is damaged, or for another architecture */
    JITKILN_ERROR_CANCELLED = 9,
    JITKILN_ERROR_TIMEOUT = 10,
    JITKILN_ERROR_CRASHED = 11, /* the compiler or linker died; the next build starts a new one */
    JITKILN_ERROR_OUT_OF_MEMORY = 12,
    JITKILN_ERROR_LIMIT = 13,       /* more than the device, the kernel or jitkiln allows */
    JITKILN_ERROR_UNSUPPORTED = 14, /* this driver, toolkit or binary cannot do it */
    JITKILN_ERROR_CUDA = 15,        /* the driver failed; see jitkiln_error_get_cuda_code */
    JITKILN_ERROR_CONFLICT = 16,    /* doing it would lose state, or mix old and new code */
    JITKILN_ERROR_INTERNAL = 17
};

typedef int32_t jitkiln_severity;
enum {
    JITKILN_SEVERITY_ERROR = 1,
    JITKILN_SEVERITY_WARNING = 2,
    JITKILN_SEVERITY_NOTE = 3,
    JITKILN_SEVERITY_DEBUG = 4 /* only in the compiler's log */
};

typedef struct jitkiln_diagnostic {
    size_t struct_size;
    const char* file; /* "" if it is about no file */
    const char* text;
    uint32_t line; /* from 1; 0 if it is about no line */
    jitkiln_severity severity;
} jitkiln_diagnostic;

/* The name of a status, such as "JITKILN_ERROR_LINK". The string is static. */
const char* jitkiln_status_get_name(jitkiln_status status);

jitkiln_error* jitkiln_error_retain(jitkiln_error* error);
void jitkiln_error_release(jitkiln_error* error);

/* Given NULL, these five return JITKILN_OK, "" or 0. */
jitkiln_status jitkiln_error_get_status(const jitkiln_error* error);
const char* jitkiln_error_get_message(const jitkiln_error* error);
/* The driver's CUresult, or 0 if the driver was not the cause. */
int32_t jitkiln_error_get_cuda_code(const jitkiln_error* error);
/* All that the compiler and the linker printed. */
const char* jitkiln_error_get_log(const jitkiln_error* error);
size_t jitkiln_error_get_diagnostic_count(const jitkiln_error* error);

jitkiln_status jitkiln_error_get_diagnostic(const jitkiln_error* failure, size_t index,
                                            jitkiln_diagnostic* diagnostic, jitkiln_error** error);

/* ==== Values ================================================================================== */

typedef int32_t jitkiln_kind;
enum {
    JITKILN_KIND_UNKNOWN = 0, /* only the size is known, and only that is checked */
    JITKILN_KIND_POINTER = 1,
    JITKILN_KIND_INTEGER = 2, /* also bool and enums */
    JITKILN_KIND_FLOAT = 3,
    JITKILN_KIND_STRUCT = 4 /* also unions and arrays */
};

/* The exact type of a number. */
typedef int32_t jitkiln_scalar;
enum {
    JITKILN_SCALAR_NONE = 0, /* not a number, or not known */
    JITKILN_SCALAR_BOOL = 1,
    JITKILN_SCALAR_INT8 = 2,
    JITKILN_SCALAR_UINT8 = 3,
    JITKILN_SCALAR_INT16 = 4,
    JITKILN_SCALAR_UINT16 = 5,
    JITKILN_SCALAR_INT32 = 6,
    JITKILN_SCALAR_UINT32 = 7,
    JITKILN_SCALAR_INT64 = 8,
    JITKILN_SCALAR_UINT64 = 9,
    JITKILN_SCALAR_INT128 = 10,
    JITKILN_SCALAR_UINT128 = 11,
    JITKILN_SCALAR_FLOAT16 = 12,
    JITKILN_SCALAR_BFLOAT16 = 13,
    JITKILN_SCALAR_FLOAT32 = 14,
    JITKILN_SCALAR_FLOAT64 = 15,
    JITKILN_SCALAR_COMPLEX64 = 16, /* complex numbers are of the kind JITKILN_KIND_STRUCT */
    JITKILN_SCALAR_COMPLEX128 = 17,
    JITKILN_SCALAR_FLOAT8_E4M3 = 18,
    JITKILN_SCALAR_FLOAT8_E5M2 = 19,
    JITKILN_SCALAR_FLOAT8_E8M0 = 20
};

/* What a value that you pass is, in one word: (size in bytes << 8) | (scalar << 3) | kind. The
 * scalar is that of a number, of what a pointer points to, or of an array's elements. The size must
 * be the declared one. So must the kind and the scalar, where both sides know them; but signs count
 * only behind a pointer, and all 1-byte scalars are alike. */
typedef uint32_t jitkiln_type;
enum {
    JITKILN_TYPE_POINTER = 0x801, /* to anything */
    JITKILN_TYPE_INT8 = 0x102,    /* the integer types are both signed and unsigned */
    JITKILN_TYPE_INT16 = 0x202,
    JITKILN_TYPE_INT32 = 0x402,
    JITKILN_TYPE_INT64 = 0x802,
    JITKILN_TYPE_FLOAT16 = 0x263,
    JITKILN_TYPE_BFLOAT16 = 0x26b,
    JITKILN_TYPE_FLOAT32 = 0x403,
    JITKILN_TYPE_FLOAT64 = 0x803
};
#define JITKILN_TYPE(kind, size, scalar)                                                           \
    ((jitkiln_type)(((uint32_t)(size) << 8U) | ((uint32_t)(scalar) << 3U) | (uint32_t)(kind)))
#define JITKILN_TYPE_POINTER_TO(scalar) JITKILN_TYPE(JITKILN_KIND_POINTER, 8, scalar)
#define JITKILN_TYPE_STRUCT(size) JITKILN_TYPE(JITKILN_KIND_STRUCT, size, JITKILN_SCALAR_NONE)
#define JITKILN_TYPE_BYTES(size) JITKILN_TYPE(JITKILN_KIND_UNKNOWN, size, JITKILN_SCALAR_NONE)

/* ==== Compiler ================================================================================ */

/* The root object: a toolkit, a pool of worker processes, a cache and a log. Creating one finds,
 * loads and starts nothing. A setting applies to builds that start after it is made. */
jitkiln_status jitkiln_compiler_create(jitkiln_compiler** compiler, jitkiln_error** error);
jitkiln_compiler* jitkiln_compiler_retain(jitkiln_compiler* compiler);
void jitkiln_compiler_release(jitkiln_compiler* compiler);

/* Uses the toolkit under `path` and no other. NULL restores the search: JITKILN_TOOLKIT, CUDA_HOME,
 * CUDA_PATH, conda, pip wheels, then the usual system places. */
jitkiln_status jitkiln_compiler_set_toolkit(jitkiln_compiler* compiler, const char* path,
                                            jitkiln_error** error);

/* The most workers to run at once. 0 goes by the cores and memory that this process may use. */
jitkiln_status jitkiln_compiler_set_worker_count(jitkiln_compiler* compiler, uint32_t count,
                                                 jitkiln_error** error);

/* Runs the compilers inside this process. That gives up crash isolation, memory limits, parallel
 * compiles, and stopping a compile that has begun. The default is off, unless JITKILN_IN_PROCESS
 * is 1. While it is off, a step for which no worker can be started fails with JITKILN_ERROR_IO. */
jitkiln_status jitkiln_compiler_set_in_process(jitkiln_compiler* compiler, int32_t enabled,
                                               jitkiln_error** error);

/* `message` lives until the callback returns. The callback must not unwind. */
typedef void (*jitkiln_log_callback)(void* user_data, jitkiln_severity severity,
                                     const char* message);

/* Sends messages of severity `up_to` or graver to `callback`; NULL stops them. Messages from
 * background work wait for the next call that builds, waits or folds. One callback runs at a time,
 * and once this returns the previous one is not called again. Until then `user_data` must stay
 * valid for as long as the compiler, or any handle that was made from it. */
jitkiln_status jitkiln_compiler_set_log_callback(jitkiln_compiler* compiler, jitkiln_severity up_to,
                                                 jitkiln_log_callback callback, void* user_data,
                                                 jitkiln_error** error);

typedef struct jitkiln_toolkit_info {
    size_t struct_size;
    const char* root;
    const char* found_by; /* such as "CUDA_HOME" */
    const char* nvrtc_path;
    const char* nvjitlink_path; /* "" if the toolkit has none */
    const char* const* include_paths;
    size_t include_path_count;
    const uint32_t* architectures; /* that NVRTC compiles for, ascending: 75, 80, ... */
    size_t architecture_count;
    uint32_t nvrtc_version;     /* 1000 * major + 10 * minor, as CUDA_VERSION */
    uint32_t nvjitlink_version; /* likewise; 0 if the toolkit has none */
} jitkiln_toolkit_info;

/* Finds the toolkit. The error lists every place that was tried. */
jitkiln_status jitkiln_compiler_get_toolkit_info(const jitkiln_compiler* compiler,
                                                 jitkiln_toolkit_info* info, jitkiln_error** error);

/* ==== Cache =================================================================================== */

typedef int32_t jitkiln_cache_mode;
enum {
    JITKILN_CACHE_DEFAULT = 0, /* JITKILN_CACHE ("on", "read-only" or "off"), else on */
    JITKILN_CACHE_ON = 1,
    JITKILN_CACHE_READ_ONLY = 2, /* reads the disk and never writes to it */
    JITKILN_CACHE_OFF = 3        /* neither memory nor disk */
};

jitkiln_status jitkiln_compiler_set_cache_mode(jitkiln_compiler* compiler, jitkiln_cache_mode mode,
                                               jitkiln_error** error);

/* NULL restores the default: JITKILN_CACHE_DIR, $XDG_CACHE_HOME/jitkiln, then ~/.cache/jitkiln. */
jitkiln_status jitkiln_compiler_set_cache_directory(jitkiln_compiler* compiler, const char* path,
                                                    jitkiln_error** error);

/* 0 is the default: 256 MiB of memory; JITKILN_CACHE_MAX_BYTES of disk, else 1 GiB. */
jitkiln_status jitkiln_compiler_set_cache_limits(jitkiln_compiler* compiler, uint64_t memory_bytes,
                                                 uint64_t disk_bytes, jitkiln_error** error);

/* What this compiler has done since it was created, counted in compile and link steps. */
typedef struct jitkiln_counters {
    size_t struct_size;
    uint64_t memory_hits;
    uint64_t disk_hits;
    uint64_t misses;
    uint64_t compiles; /* steps that ran, whether they succeeded or not */
    uint64_t links;
    uint64_t workers_started;
} jitkiln_counters;

jitkiln_status jitkiln_compiler_get_counters(const jitkiln_compiler* compiler,
                                             jitkiln_counters* counters, jitkiln_error** error);

typedef struct jitkiln_cache_info {
    size_t struct_size;
    const char* directory; /* "" if there is no place for one */
    uint64_t disk_entries;
    uint64_t disk_bytes;
    uint64_t disk_limit;
    uint64_t memory_entries;
    uint64_t memory_bytes;
    uint64_t memory_limit;
    jitkiln_cache_mode mode; /* never JITKILN_CACHE_DEFAULT */
} jitkiln_cache_info;

/* Walks the cache directory, so it takes time in proportion to the entries. */
jitkiln_status jitkiln_compiler_get_cache_info(const jitkiln_compiler* compiler,
                                               jitkiln_cache_info* info, jitkiln_error** error);

/* `clear` removes every entry. `trim` removes the least recently used ones until the cache is
 * within its limits. Both delete only files that jitkiln wrote. */
jitkiln_status jitkiln_compiler_clear_cache(jitkiln_compiler* compiler, jitkiln_error** error);
jitkiln_status jitkiln_compiler_trim_cache(jitkiln_compiler* compiler, jitkiln_error** error);

/* ==== Program ================================================================================= */

/* A description of what to build. Its relative paths start from the working directory at the time
 * of this call. Its files are read anew by each build. */
jitkiln_status jitkiln_program_create(jitkiln_compiler* compiler, jitkiln_program** program,
                                      jitkiln_error** error);
jitkiln_status jitkiln_program_clone(const jitkiln_program* program, jitkiln_program** clone,
                                     jitkiln_error** error);
jitkiln_program* jitkiln_program_retain(jitkiln_program* program);
void jitkiln_program_release(jitkiln_program* program);

/* Adds CUDA C++. `name` appears in diagnostics, and quoted includes are looked for beside it; it
 * may be NULL. `options` are for this source alone and follow the program's. */
jitkiln_status jitkiln_program_add_source(jitkiln_program* program, const char* name,
                                          const char* text, size_t size, const char* const* options,
                                          size_t option_count, jitkiln_error** error);
jitkiln_status jitkiln_program_add_source_file(jitkiln_program* program, const char* path,
                                               const char* const* options, size_t option_count,
                                               jitkiln_error** error);

/* Makes `#include "name"` read `text`. Adding a name again replaces its text. */
jitkiln_status jitkiln_program_add_header(jitkiln_program* program, const char* name,
                                          const char* text, size_t size, jitkiln_error** error);
jitkiln_status jitkiln_program_add_include_path(jitkiln_program* program, const char* path,
                                                jitkiln_error** error);

/* Adds one word of an nvcc or NVRTC command line, for every source. */
jitkiln_status jitkiln_program_add_option(jitkiln_program* program, const char* option,
                                          jitkiln_error** error);

/* Asks for a kernel or variable by its C++ name, such as "ns::scale<float>". A template is
 * instantiated. The name is then valid in look-ups as it was spelled here. */
jitkiln_status jitkiln_program_add_name(jitkiln_program* program, const char* expression,
                                        jitkiln_error** error);

/* Adds PTX, a cubin, a fatbin, LTO-IR, an `nvcc -dc` object, a static archive or a bundle, told
 * apart by content. Any other text is taken as CUDA C++. `name` is for messages and may be NULL. */
jitkiln_status jitkiln_program_add_input(jitkiln_program* program, const char* name,
                                         const void* data, size_t size, jitkiln_error** error);
jitkiln_status jitkiln_program_add_input_file(jitkiln_program* program, const char* path,
                                              jitkiln_error** error);
jitkiln_status jitkiln_program_add_input_binary(jitkiln_program* program,
                                                const jitkiln_binary* binary,
                                                jitkiln_error** error);

/* Offers code that was built before, such as an opened bundle. A build, or a family's, takes it
 * instead of compiling if it has the names and targets that are wanted, and was made from the same
 * texts, options and settings, wherever the files were. That needs no toolkit. If sources or
 * headers are missing and the rest are the same, it is taken unless the program compiles without
 * them. A program may consist of prebuilt code, names and targets alone. */
jitkiln_status jitkiln_program_add_prebuilt(jitkiln_program* program, const jitkiln_binary* binary,
                                            jitkiln_error** error);

/* Hides the working directory from the compiler, so that a header which was not added fails on
 * every machine. Relative include paths then lead among the headers in memory, by their names.
 * Source files and absolute include paths are JITKILN_ERROR_INVALID_ARGUMENT at the build. */
jitkiln_status jitkiln_program_set_self_contained(jitkiln_program* program, int32_t enabled,
                                                  jitkiln_error** error);

/* Links libNAME.a, looked for in the library paths and then in the toolkit. */
jitkiln_status jitkiln_program_add_library(jitkiln_program* program, const char* name,
                                           jitkiln_error** error);
jitkiln_status jitkiln_program_add_library_path(jitkiln_program* program, const char* path,
                                                jitkiln_error** error);

/* Adds one option for nvJitLink. */
jitkiln_status jitkiln_program_add_link_option(jitkiln_program* program, const char* option,
                                               jitkiln_error** error);

/* Adds a target: "sm_90" or "sm_90a" for machine code, "compute_90" for PTX. Targets can also come
 * from -arch and -gencode options. With none, the target is the current device. */
jitkiln_status jitkiln_program_add_target(jitkiln_program* program, const char* architecture,
                                          jitkiln_error** error);

typedef int32_t jitkiln_output;
enum {
    JITKILN_OUTPUT_LOADABLE = 0,    /* complete code, ready for jitkiln_module_load */
    JITKILN_OUTPUT_RELOCATABLE = 1, /* these three can be inputs of other programs */
    JITKILN_OUTPUT_PTX = 2,
    JITKILN_OUTPUT_LTO_IR = 3
};

jitkiln_status jitkiln_program_set_output(jitkiln_program* program, jitkiln_output output,
                                          jitkiln_error** error);

/* Optimizes across sources and inputs at link time. An input that has only LTO-IR turns this on. */
jitkiln_status jitkiln_program_set_lto(jitkiln_program* program, int32_t enabled,
                                       jitkiln_error** error);

/* Gives NVRTC the text and options as they are: no standard headers, no implicit names, no
 * translation of nvcc's options and no transcoding, and never nvcc. */
jitkiln_status jitkiln_program_set_exact_nvrtc(jitkiln_program* program, int32_t enabled,
                                               jitkiln_error** error);

typedef int32_t jitkiln_front_end;
enum {
    JITKILN_FRONT_END_AUTO = 0,  /* NVRTC, or nvcc where NVRTC fails or would mean something else */
    JITKILN_FRONT_END_NVRTC = 1, /* a source that needs nvcc is an error */
    JITKILN_FRONT_END_NVCC = 2
};

/* Which compiler takes the sources. nvcc must be part of the toolkit, and needs a host compiler. */
jitkiln_status jitkiln_program_set_front_end(jitkiln_program* program, jitkiln_front_end front_end,
                                             jitkiln_error** error);

/* How long each compile or link step may run; waiting for a free worker does not count. 0 is the
 * default of 600 seconds, and infinity is no limit. */
jitkiln_status jitkiln_program_set_time_limit(jitkiln_program* program, double seconds,
                                              jitkiln_error** error);

/* How much memory a worker and the programs that it starts may use for each step. 0, the default,
 * is no limit. */
jitkiln_status jitkiln_program_set_memory_limit(jitkiln_program* program, uint64_t bytes,
                                                jitkiln_error** error);

/* JITKILN_MAX_SHARED_BYTES is by default the target's limit less the static shared memory that the
 * linked kernels use. With a reserve it is the limit less `bytes`, and with a cap it is at most
 * `bytes`, which must be above 0; nothing is measured then. Output that is not loadable needs one
 * of the two. */
jitkiln_status jitkiln_program_set_shared_reserve(jitkiln_program* program, uint32_t bytes,
                                                  jitkiln_error** error);
jitkiln_status jitkiln_program_set_shared_cap(jitkiln_program* program, uint32_t bytes,
                                              jitkiln_error** error);

/* The build fails if the target offers less dynamic shared memory than `least_bytes`, and warns if
 * it offers less than `tuned_bytes`. */
jitkiln_status jitkiln_program_set_shared_needs(jitkiln_program* program, uint32_t least_bytes,
                                                uint32_t tuned_bytes, jitkiln_error** error);

/* Makes the bytes at `offset` of the __constant__ variable `symbol` a specialization constant
 * called `name`, of that `type`. Plain bytes are a struct, and 0 takes the rest of the variable. */
jitkiln_status jitkiln_program_declare_spec(jitkiln_program* program, const char* name,
                                            const char* symbol, size_t offset, jitkiln_type type,
                                            jitkiln_error** error);

/* Sets the defaults of specialization constants: names[i] gets *values[i], which is a types[i].
 * They are checked against their declarations by the build. */
jitkiln_status jitkiln_program_set_specs(jitkiln_program* program, const char* const* names,
                                         const void* const* values, const jitkiln_type* types,
                                         size_t count, jitkiln_error** error);

/* As above, from text that the build reads by the constant's type: a number, true or false, numbers
 * with commas between them for an array, or "hex:" and the bytes of any type. */
jitkiln_status jitkiln_program_set_spec_text(jitkiln_program* program, const char* name,
                                             const char* text, jitkiln_error** error);

/* Folds the default of a constant into the binary, for good. */
jitkiln_status jitkiln_program_fold_spec(jitkiln_program* program, const char* name,
                                         jitkiln_error** error);

/* Builds and waits. */
jitkiln_status jitkiln_program_build(const jitkiln_program* program, jitkiln_binary** binary,
                                     jitkiln_error** error);

/* Starts a build of the program as it is now. */
jitkiln_status jitkiln_program_start(const jitkiln_program* program, jitkiln_job** job,
                                     jitkiln_error** error);

/* ==== Job ===================================================================================== */

/* Releasing the last reference cancels a job that has not ended. */
jitkiln_job* jitkiln_job_retain(jitkiln_job* job);
void jitkiln_job_release(jitkiln_job* job);

/* Waits at most `seconds` for the job to end, and says whether it has. 0 or less only polls, and
 * infinity waits for ever. A job that failed has ended too. */
jitkiln_status jitkiln_job_wait(jitkiln_job* job, double seconds, int32_t* ended,
                                jitkiln_error** error);

/* A descriptor that turns readable when the job ends. The job owns it: do not read or close it. */
jitkiln_status jitkiln_job_get_fd(jitkiln_job* job, int32_t* fd, jitkiln_error** error);

/* Ends the job at once, unless it has ended. Work that another job is waiting for goes on. */
jitkiln_status jitkiln_job_cancel(jitkiln_job* job, jitkiln_error** error);

/* Waits for the job, and gives its binary or its error, as often as it is asked. */
jitkiln_status jitkiln_job_get_binary(jitkiln_job* job, jitkiln_binary** binary,
                                      jitkiln_error** error);

/* ==== Binary ================================================================================== */

/* Opens a bundle, or a complete cubin, fatbin or PTX. This needs no toolkit. */
jitkiln_status jitkiln_binary_open(jitkiln_compiler* compiler, const void* data, size_t size,
                                   jitkiln_binary** binary, jitkiln_error** error);
jitkiln_status jitkiln_binary_open_file(jitkiln_compiler* compiler, const char* path,
                                        jitkiln_binary** binary, jitkiln_error** error);
jitkiln_binary* jitkiln_binary_retain(jitkiln_binary* binary);
void jitkiln_binary_release(jitkiln_binary* binary);

/* The binary with all its targets, in the .jkb format. Saving replaces `path` in one step. */
jitkiln_status jitkiln_binary_get_bundle(const jitkiln_binary* binary, const void** data,
                                         size_t* size, jitkiln_error** error);
jitkiln_status jitkiln_binary_save_bundle(const jitkiln_binary* binary, const char* path,
                                          jitkiln_error** error);

/* The files that the build read: sources and inputs first, then libraries and headers, also after a
 * cache hit. A relative path starts from the program's directory. `is_system` is 1 for the headers
 * of the toolkit and the host's compiler. Past the last file, `*path` is NULL. An opened bundle has
 * none. */
jitkiln_status jitkiln_binary_get_file(const jitkiln_binary* binary, size_t index,
                                       const char** path, int32_t* is_system,
                                       jitkiln_error** error);

/* A family's binary consists of several, and all other functions here see only the first. Any other
 * binary is its own only member. Past the last, `*member` is NULL. */
jitkiln_status jitkiln_binary_get_member(const jitkiln_binary* binary, size_t index,
                                         jitkiln_binary** member, jitkiln_error** error);

typedef int32_t jitkiln_cache_outcome;
enum {
    JITKILN_CACHE_OUTCOME_OFF = 0, /* the cache is off, or the binary was opened and not built */
    JITKILN_CACHE_OUTCOME_HIT = 1, /* nothing was compiled or linked */
    JITKILN_CACHE_OUTCOME_MISS = 2,
    JITKILN_CACHE_OUTCOME_PREBUILT = 3 /* see jitkiln_program_add_prebuilt */
};

typedef struct jitkiln_binary_info {
    size_t struct_size;
    size_t target_count;
    jitkiln_output output;
    jitkiln_cache_outcome cache;
} jitkiln_binary_info;

jitkiln_status jitkiln_binary_get_info(const jitkiln_binary* binary, jitkiln_binary_info* info,
                                       jitkiln_error** error);

typedef int32_t jitkiln_format;
enum {
    JITKILN_FORMAT_CUBIN = 1,
    JITKILN_FORMAT_PTX = 2,
    JITKILN_FORMAT_LTO_IR = 3,
    JITKILN_FORMAT_FATBIN = 4,
    JITKILN_FORMAT_OBJECT = 5,
    JITKILN_FORMAT_ARCHIVE = 6
};

typedef struct jitkiln_target_info {
    size_t struct_size;
    const char* architecture; /* "sm_90", "compute_90" */
    const char* log;
    size_t image_count; /* 1 for loadable output; else one for each source and input */
    size_t diagnostic_count;
    size_t kernel_count; /* LTO-IR does not show its kernels, symbols and constants */
    size_t symbol_count;
    size_t spec_count;
    uint32_t max_shared_bytes;    /* JITKILN_MAX_SHARED_BYTES; 0 if the program has no use for it */
    uint32_t reserved;            /* 0 */
    const char* front_end_reason; /* why that front end was used; may be "" */
    jitkiln_front_end front_end;  /* NVCC if it took any source; AUTO if no source is known */
} jitkiln_target_info;

typedef struct jitkiln_image_info {
    size_t struct_size;
    const char* name;
    const void* data; /* a NUL follows it, which `size` does not count */
    size_t size;
    jitkiln_format format;
} jitkiln_image_info;

typedef struct jitkiln_kernel_info {
    size_t struct_size;
    const char* name; /* the C++ name without a parameter list */
    const char* lowered_name;
    size_t param_count;
    int32_t has_resources; /* PTX does not tell the next four */
    uint32_t registers;
    uint32_t static_shared_bytes;
    uint32_t local_bytes; /* for each thread: arrays and spills, with the functions called */
    uint32_t stack_bytes; /* the kernel's own part of that, its stack frame */
    uint32_t max_threads; /* from __launch_bounds__, else 0 */
    uint32_t cluster[3];  /* from __cluster_dims__, else 0 */
} jitkiln_kernel_info;

typedef struct jitkiln_param_info {
    size_t struct_size;
    const char* type_name; /* such as "const float*"; "" if it is not known */
    uint32_t offset;
    uint32_t size;
    jitkiln_kind kind;
    jitkiln_scalar scalar;  /* of the parameter itself; for an enum, of its underlying type */
    jitkiln_scalar element; /* of what a pointer points to */
    int32_t element_is_const;
} jitkiln_param_info;

typedef int32_t jitkiln_space;
enum { JITKILN_SPACE_CONSTANT = 1, JITKILN_SPACE_GLOBAL = 2, JITKILN_SPACE_MANAGED = 3 };

typedef struct jitkiln_symbol_info {
    size_t struct_size;
    const char* name;
    const char* lowered_name;
    size_t size;
    jitkiln_space space;
    uint32_t reserved; /* 0 */
    int32_t is_const;  /* 0 if that is not known, as for code that was not built from source */
} jitkiln_symbol_info;

typedef struct jitkiln_spec_info {
    size_t struct_size;
    const char* name;
    const char* type_name;     /* "" if it is not known */
    const void* default_value; /* `size` bytes */
    uint32_t size;
    jitkiln_kind kind;
    jitkiln_scalar scalar;
    jitkiln_scalar element; /* of an array's elements */
    int32_t folded;         /* by jitkiln_program_fold_spec: no other value can be set */
} jitkiln_spec_info;

/* `target` and every index count from 0, below the counts that the info structs give. */
jitkiln_status jitkiln_binary_get_target_info(const jitkiln_binary* binary, size_t target,
                                              jitkiln_target_info* info, jitkiln_error** error);
jitkiln_status jitkiln_binary_get_image_info(const jitkiln_binary* binary, size_t target,
                                             size_t index, jitkiln_image_info* info,
                                             jitkiln_error** error);
jitkiln_status jitkiln_binary_get_diagnostic(const jitkiln_binary* binary, size_t target,
                                             size_t index, jitkiln_diagnostic* diagnostic,
                                             jitkiln_error** error);
jitkiln_status jitkiln_binary_get_kernel_info(const jitkiln_binary* binary, size_t target,
                                              size_t index, jitkiln_kernel_info* info,
                                              jitkiln_error** error);
jitkiln_status jitkiln_binary_get_param_info(const jitkiln_binary* binary, size_t target,
                                             size_t kernel, size_t index, jitkiln_param_info* info,
                                             jitkiln_error** error);
jitkiln_status jitkiln_binary_get_symbol_info(const jitkiln_binary* binary, size_t target,
                                              size_t index, jitkiln_symbol_info* info,
                                              jitkiln_error** error);
jitkiln_status jitkiln_binary_get_spec_info(const jitkiln_binary* binary, size_t target,
                                            size_t index, jitkiln_spec_info* info,
                                            jitkiln_error** error);

/* `name` is a C++ name, a name expression of the program or a lowered name, with or without '&'.
 * The error for a wrong one gives the nearest. */
jitkiln_status jitkiln_binary_find_kernel(const jitkiln_binary* binary, size_t target,
                                          const char* name, size_t* index, jitkiln_error** error);
jitkiln_status jitkiln_binary_find_symbol(const jitkiln_binary* binary, size_t target,
                                          const char* name, size_t* index, jitkiln_error** error);

enum {
    JITKILN_LIMITED_BY_WARPS = 1,
    JITKILN_LIMITED_BY_REGISTERS = 2,
    JITKILN_LIMITED_BY_SHARED = 4,
    JITKILN_LIMITED_BY_BLOCKS = 8,
    JITKILN_LIMITED_BY_BARRIERS = 16
};

/* For one multiprocessor. */
typedef struct jitkiln_occupancy {
    size_t struct_size;
    uint32_t block_size;
    uint32_t active_blocks; /* 0 if the kernel cannot be launched so */
    uint32_t active_warps;
    uint32_t max_warps;
    uint32_t limited_by; /* JITKILN_LIMITED_BY_* bits */
} jitkiln_occupancy;

/* Works out a kernel's occupancy on its target, with no GPU. A `block_size` of 0 takes the best. */
jitkiln_status jitkiln_binary_get_occupancy(const jitkiln_binary* binary, size_t target,
                                            size_t kernel, uint32_t block_size,
                                            uint32_t shared_bytes, jitkiln_occupancy* occupancy,
                                            jitkiln_error** error);

/* ==== Layout ================================================================================== */

/* A layout is the whole of a device type, with typedefs resolved. It is not reference counted: it
 * lives as long as the binary that it came from. Pointers can lead from a layout back to itself. */
typedef int32_t jitkiln_form;
enum {
    JITKILN_FORM_UNKNOWN =
        0,                   /* only the size is known, which is 0 for void or an incomplete type */
    JITKILN_FORM_NUMBER = 1, /* `scalar`; also bool, __half, bfloat16, fp8 and complex */
    JITKILN_FORM_ENUM = 2,   /* `scalar` and enumerators */
    JITKILN_FORM_POINTER = 3, /* `element`; also a reference */
    JITKILN_FORM_ARRAY = 4,   /* `element` and `element_count`; also std::array */
    JITKILN_FORM_VECTOR = 5,  /* as an array, often with members too: float4, dim3, __half2 */
    JITKILN_FORM_STRUCT = 6,  /* members */
    JITKILN_FORM_UNION = 7,   /* members */
    JITKILN_FORM_SPAN = 8,    /* `element`, and one dimension */
    JITKILN_FORM_MDSPAN = 9   /* `element`, and dimensions; with another layout it is a struct */
};

typedef int32_t jitkiln_order;
enum {
    JITKILN_ORDER_NONE = 0,
    JITKILN_ORDER_ROW_MAJOR = 1,    /* layout_right, and every span */
    JITKILN_ORDER_COLUMN_MAJOR = 2, /* layout_left */
    JITKILN_ORDER_STRIDED = 3       /* layout_stride */
};

typedef struct jitkiln_layout_info {
    size_t struct_size;
    const char* name;              /* "" if it is not known */
    const jitkiln_layout* element; /* NULL if the form has none */
    size_t size;
    size_t element_count;
    size_t member_count;
    size_t enumerator_count;
    size_t dimension_count;
    size_t data_offset; /* of the pointer in a span or an mdspan */
    jitkiln_form form;
    uint32_t alignment; /* every value is aligned at least so; 0 if that is not known */
    jitkiln_scalar scalar;
    int32_t element_is_const;
    int32_t has_members;         /* 0 for a struct of which only the size is known */
    jitkiln_scalar index_scalar; /* of the extents and strides in a span or an mdspan */
    jitkiln_order order;
} jitkiln_layout_info;

typedef struct jitkiln_member_info {
    size_t struct_size;
    const char* name; /* "" for a base, and for an anonymous struct or union */
    const jitkiln_layout* layout;
    size_t offset;
    int32_t is_base;
    uint32_t bit_count; /* 0 unless it is a bit-field */
    uint32_t first_bit; /* of a bit-field, in the byte at `offset`: 0 to 7, from the lowest */
} jitkiln_member_info;

typedef struct jitkiln_enumerator_info {
    size_t struct_size;
    const char* name;
    int64_t value; /* cast it to uint64_t if the enum's scalar is unsigned */
} jitkiln_enumerator_info;

typedef struct jitkiln_dimension_info {
    size_t struct_size;
    uint64_t fixed_extent;
    size_t extent_offset; /* unless the extent is fixed */
    size_t stride_offset; /* only for JITKILN_ORDER_STRIDED; a stride counts elements */
    int32_t is_fixed;
} jitkiln_dimension_info;

/* These five may run the compiler the first time, though never for the layout of a parameter that
 * is a number or a pointer to numbers. A name is "" if there is none or it is not known. For code
 * that was not built from source, a layout tells only what the info structs above do. */
jitkiln_status jitkiln_binary_get_param_name(const jitkiln_binary* binary, size_t target,
                                             size_t kernel, size_t index, const char** name,
                                             jitkiln_error** error);
jitkiln_status jitkiln_binary_get_param_layout(const jitkiln_binary* binary, size_t target,
                                               size_t kernel, size_t index,
                                               const jitkiln_layout** layout,
                                               jitkiln_error** error);
jitkiln_status jitkiln_binary_get_symbol_layout(const jitkiln_binary* binary, size_t target,
                                                size_t index, const jitkiln_layout** layout,
                                                jitkiln_error** error);
jitkiln_status jitkiln_binary_get_spec_layout(const jitkiln_binary* binary, size_t target,
                                              size_t index, const jitkiln_layout** layout,
                                              jitkiln_error** error);
/* `name` is any type that the end of a source could name, such as "Field<float>". A bundle has no
 * source, and knows only the types that its parameters, symbols and constants lead to. */
jitkiln_status jitkiln_binary_find_layout(const jitkiln_binary* binary, size_t target,
                                          const char* name, const jitkiln_layout** layout,
                                          jitkiln_error** error);

jitkiln_status jitkiln_layout_get_info(const jitkiln_layout* layout, jitkiln_layout_info* info,
                                       jitkiln_error** error);
jitkiln_status jitkiln_layout_get_member_info(const jitkiln_layout* layout, size_t index,
                                              jitkiln_member_info* info, jitkiln_error** error);
jitkiln_status jitkiln_layout_get_enumerator_info(const jitkiln_layout* layout, size_t index,
                                                  jitkiln_enumerator_info* info,
                                                  jitkiln_error** error);
jitkiln_status jitkiln_layout_get_dimension_info(const jitkiln_layout* layout, size_t index,
                                                 jitkiln_dimension_info* info,
                                                 jitkiln_error** error);

/* ==== Module ================================================================================== */

/* Loads the target that suits the current device. Other devices get theirs when they first use the
 * module. All the kernels of a module share its symbols, of which each context has its own. */
jitkiln_status jitkiln_module_load(const jitkiln_binary* binary, jitkiln_module** module,
                                   jitkiln_error** error);

/* Releasing never waits for the GPU. The code is unloaded by the next load, or by jitkiln_trim. */
jitkiln_module* jitkiln_module_retain(jitkiln_module* module);
void jitkiln_module_release(jitkiln_module* module);

/* Unloads the code of all released modules now, which waits for running kernels. */
jitkiln_status jitkiln_trim(jitkiln_error** error);

/* The binary, and which of its targets was loaded first. Its tables list what the module has. */
jitkiln_status jitkiln_module_get_binary(const jitkiln_module* module, jitkiln_binary** binary,
                                         size_t* target, jitkiln_error** error);

/* Names are as for jitkiln_binary_find_kernel. Each call gives a new handle, which has the module's
 * specialization values. */
jitkiln_status jitkiln_module_get_kernel(const jitkiln_module* module, const char* name,
                                         jitkiln_kernel** kernel, jitkiln_error** error);
jitkiln_status jitkiln_module_get_symbol(const jitkiln_module* module, const char* name,
                                         jitkiln_symbol** symbol, jitkiln_error** error);

/* The CUlibrary for the current device, valid as long as the module. It reaches the symbols, so it
 * counts as handing out their addresses (see jitkiln_symbol_get_address). */
jitkiln_status jitkiln_module_get_culibrary(jitkiln_module* module, void** library,
                                            jitkiln_error** error);

/* ==== Symbol ================================================================================== */

jitkiln_symbol* jitkiln_symbol_retain(jitkiln_symbol* symbol);
void jitkiln_symbol_release(jitkiln_symbol* symbol);

jitkiln_status jitkiln_symbol_get_info(const jitkiln_symbol* symbol, jitkiln_symbol_info* info,
                                       jitkiln_error** error);

/* The address in the context of `stream`, valid as long as the module and that context. jitkiln
 * cannot see writes through it, so from here on the module keeps to one copy of its code and folds
 * nothing. If specialization has made other copies already, this is JITKILN_ERROR_CONFLICT. */
jitkiln_status jitkiln_symbol_get_address(jitkiln_symbol* symbol, void* stream, uint64_t* address,
                                          jitkiln_error** error);

/* These two are ordered as the legacy default stream is, and complete when they return. Any write
 * to a variable that is not a __constant__, and any captured write, counts as handing out its
 * address. Every write to a variable that the source declares const is refused. */
jitkiln_status jitkiln_symbol_write(jitkiln_symbol* symbol, size_t offset, const void* data,
                                    size_t size, jitkiln_error** error);
jitkiln_status jitkiln_symbol_read(const jitkiln_symbol* symbol, size_t offset, void* data,
                                   size_t size, jitkiln_error** error);

/* In stream order. `data` must stay valid until the stream has done the copy; a captured copy uses
 * it at each replay. */
jitkiln_status jitkiln_symbol_write_async(jitkiln_symbol* symbol, size_t offset, const void* data,
                                          size_t size, void* stream, jitkiln_error** error);
jitkiln_status jitkiln_symbol_read_async(const jitkiln_symbol* symbol, size_t offset, void* data,
                                         size_t size, void* stream, jitkiln_error** error);

/* Writes a __constant__ in every context that uses the module, now or later. */
jitkiln_status jitkiln_symbol_write_everywhere(jitkiln_symbol* symbol, size_t offset,
                                               const void* data, size_t size,
                                               jitkiln_error** error);

/* ==== Kernel ================================================================================== */

/* In place of a device ordinal: the device of the current context, else device 0. */
enum { JITKILN_CURRENT_DEVICE = -1 };

/* `retain` shares the specialization values and mode, and `clone` copies them. Attributes belong to
 * the kernel of the module, so all its handles share them. */
jitkiln_kernel* jitkiln_kernel_retain(jitkiln_kernel* kernel);
void jitkiln_kernel_release(jitkiln_kernel* kernel);
jitkiln_status jitkiln_kernel_clone(const jitkiln_kernel* kernel, jitkiln_kernel** clone,
                                    jitkiln_error** error);

jitkiln_status jitkiln_kernel_get_module(const jitkiln_kernel* kernel, jitkiln_module** module,
                                         jitkiln_error** error);
jitkiln_status jitkiln_kernel_get_info(const jitkiln_kernel* kernel, jitkiln_kernel_info* info,
                                       jitkiln_error** error);
jitkiln_status jitkiln_kernel_get_param_info(const jitkiln_kernel* kernel, size_t index,
                                             jitkiln_param_info* info, jitkiln_error** error);

/* The CUkernel and the CUfunction for the context of `stream`, valid as long as the module and that
 * context. Either pointer may be NULL. If the module has specialization constants, the handles are
 * those of a copy that holds this handle's present values for good. */
jitkiln_status jitkiln_kernel_get_handles(jitkiln_kernel* kernel, void* stream, void** cukernel,
                                          void** cufunction, jitkiln_error** error);

/* The values of CUfunction_attribute. Later ones of the driver's work too. */
typedef int32_t jitkiln_attribute;
enum {
    JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    JITKILN_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    JITKILN_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    JITKILN_ATTRIBUTE_NUM_REGS = 4,
    JITKILN_ATTRIBUTE_PTX_VERSION = 5,
    JITKILN_ATTRIBUTE_BINARY_VERSION = 6,
    JITKILN_ATTRIBUTE_CACHE_MODE_CA = 7,
    JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    JITKILN_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET = 10,
    JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11,
    JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT = 12,
    JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = 13,
    JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14,
    JITKILN_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15
};

/* A static string such as "num_regs", or NULL past the last attribute that this library knows. */
const char* jitkiln_attribute_get_name(jitkiln_attribute attribute);

/* JITKILN_ERROR_UNSUPPORTED if this driver lacks the attribute. */
jitkiln_status jitkiln_kernel_get_attribute(const jitkiln_kernel* kernel, int32_t device,
                                            jitkiln_attribute attribute, int32_t* value,
                                            jitkiln_error** error);

/* Gets attributes 0 to count - 1. If the driver lacks one, available[i] and values[i] are 0. */
jitkiln_status jitkiln_kernel_get_attributes(const jitkiln_kernel* kernel, int32_t device,
                                             int32_t* values, int32_t* available, size_t count,
                                             jitkiln_error** error);

/* Once MAX_DYNAMIC_SHARED_SIZE_BYTES has been set, launches no longer raise it. */
jitkiln_status jitkiln_kernel_set_attribute(jitkiln_kernel* kernel, int32_t device,
                                            jitkiln_attribute attribute, int32_t value,
                                            jitkiln_error** error);

typedef int32_t jitkiln_cache_preference;
enum {
    JITKILN_PREFER_NONE = 0,
    JITKILN_PREFER_SHARED = 1,
    JITKILN_PREFER_L1 = 2,
    JITKILN_PREFER_EQUAL = 3
};

jitkiln_status jitkiln_kernel_set_cache_preference(jitkiln_kernel* kernel, int32_t device,
                                                   jitkiln_cache_preference preference,
                                                   jitkiln_error** error);

/* ==== Launch ================================================================================== */

enum {
    JITKILN_LAUNCH_COOPERATIVE = 1,
    JITKILN_LAUNCH_DEPENDENT = 2, /* programmatic dependent launch */
    /* In place of a grid: enough blocks along x for one thread for each of `elements`. The
     * block lies along x too, and by default has the best occupancy. A kernel with shared memory or
     * a barrier may depend on its block, so that must be given, unless __launch_bounds__ or
     * __block_size__ states it. No elements launch nothing. */
    JITKILN_LAUNCH_OVER_ELEMENTS = 4,
    JITKILN_LAUNCH_ALL_SHARED = 8,      /* in place of shared_bytes: the most the kernel can have */
    JITKILN_LAUNCH_PROGRAM_SHARED = 16, /* in place of shared_bytes: JITKILN_MAX_SHARED_BYTES */
    /* `grid` counts elements along x and y, or x, y and z, and the launch has enough blocks for one
     * thread for each. A count of 0 launches nothing. The block has up to 256 threads by default,
     * and must be given for a kernel with shared memory or a barrier. */
    JITKILN_LAUNCH_OVER_2D = 32,
    JITKILN_LAUNCH_OVER_3D = 64
};

typedef struct jitkiln_launch_config {
    size_t struct_size;
    /* In these three, a z of 0 means 1, and so do a y and z of 0. */
    uint32_t grid[3]; /* in blocks; as in CUDA, in clusters for a kernel with __block_size__ */
    uint32_t block[3];
    uint32_t cluster[3];   /* in blocks; all 0 for no cluster, or the kernel's own */
    uint32_t shared_bytes; /* dynamic; the launch opts in to more than 48 KiB by itself */
    uint32_t flags;        /* JITKILN_LAUNCH_* bits */
    int32_t priority;      /* lower runs sooner; 0 takes the stream's */
    void* stream;
    uint64_t elements;
    const void* attributes; /* more CUlaunchAttribute structs, passed on as they are */
    size_t attribute_count;
    const char* const* spec_names; /* values for this launch alone, as jitkiln_kernel_set_specs */
    const void* const* spec_values;
    const jitkiln_type* spec_types;
    size_t spec_count;
    /* These two are optional; see jitkiln_stamp_check. A stream or memory that is gone is refused.
     * So is memory on another device than the launch's, if `stream` is a default stream. */
    uint64_t stream_stamp;
    const uint64_t* argument_stamps; /* one for each argument; 0 where there is none */
} jitkiln_launch_config;

/* Launches on the device of the stream. values[i] points to argument i, which is a types[i]; so for
 * a pointer parameter it points to the address. Arguments, grid, block and shared memory are
 * checked first. A launch that is captured keeps the module loaded as long as the graph. */
jitkiln_status jitkiln_kernel_launch(jitkiln_kernel* kernel, const jitkiln_launch_config* config,
                                     const void* const* values, const jitkiln_type* types,
                                     size_t count, jitkiln_error** error);

/* The most dynamic shared memory that a block can have. With `blocks` above 0, the most that still
 * fits that many blocks of `block_size` threads on a multiprocessor. */
jitkiln_status jitkiln_kernel_get_max_shared_bytes(jitkiln_kernel* kernel, int32_t device,
                                                   uint32_t block_size, uint32_t blocks,
                                                   uint32_t* shared_bytes, jitkiln_error** error);

/* How many blocks fit on one multiprocessor at once. */
jitkiln_status jitkiln_kernel_get_active_blocks(jitkiln_kernel* kernel, int32_t device,
                                                uint32_t block_size, uint32_t shared_bytes,
                                                uint32_t* blocks, jitkiln_error** error);

/* The dynamic shared memory that a block of `block_size` threads needs. It must not unwind. */
typedef uint32_t (*jitkiln_shared_bytes_callback)(void* user_data, uint32_t block_size);

/* The block size with the best occupancy, and the smallest grid that fills the device with it, or
 * the current green context. A block needs `shared_bytes` plus what `callback` says, if any. */
jitkiln_status jitkiln_kernel_get_best_block_size(jitkiln_kernel* kernel, int32_t device,
                                                  uint32_t shared_bytes,
                                                  jitkiln_shared_bytes_callback callback,
                                                  void* user_data, uint32_t* block_size,
                                                  uint32_t* grid_size, jitkiln_error** error);

/* How many clusters of such a launch fit on the device at once. */
jitkiln_status jitkiln_kernel_get_active_clusters(jitkiln_kernel* kernel,
                                                  const jitkiln_launch_config* config,
                                                  uint32_t* clusters, jitkiln_error** error);

/* ==== Specialization ========================================================================== */

/* A launch takes each value from the first of these that has set it: the launch, the kernel handle,
 * the module, the family, the program. So what is set on a module or a family reaches the handles
 * that exist as well as later ones, except for the constants that they have set themselves. What is
 * set on a handle reaches no other, and not jitkiln_family_launch. */

/* Sets this handle's values: names[i] gets *values[i], which is a types[i]. If one is wrong, none
 * changes. A launch sees the values that its handle had at the call, whatever other threads,
 * streams and handles do, and a graph replays with the values that it was captured with. */
jitkiln_status jitkiln_kernel_set_specs(jitkiln_kernel* kernel, const char* const* names,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, jitkiln_error** error);
jitkiln_status jitkiln_kernel_get_spec(const jitkiln_kernel* kernel, const char* name, void* value,
                                       jitkiln_type type, jitkiln_error** error);

/* The same for all kernels of a module, and for all modules of a family, present and future. A
 * family that has no module yet takes a build to check the values. */
jitkiln_status jitkiln_module_set_specs(jitkiln_module* module, const char* const* names,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, jitkiln_error** error);
jitkiln_status jitkiln_family_set_specs(jitkiln_family* family, const char* const* names,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, jitkiln_error** error);

typedef int32_t jitkiln_spec_mode;
enum {
    JITKILN_SPEC_MODE_SYMBOL = 0,  /* values are uploaded when they change */
    JITKILN_SPEC_MODE_FOLDED = 1,  /* a launch with new values waits for a variant with literals */
    JITKILN_SPEC_MODE_ADAPTIVE = 2 /* symbol mode, until a variant is ready in the background */
};

/* `modes` has bit (1 << mode) set for each mode that the module supports now. `reason` says why the
 * others are missing, or is ""; it may be NULL. */
jitkiln_status jitkiln_module_get_spec_modes(const jitkiln_module* module, uint32_t* modes,
                                             const char** reason, jitkiln_error** error);

/* Folds the constants in `names`, or all of them if `count` is 0; the rest are in symbol mode,
 * whatever an earlier call chose. Symbol mode takes no names. A mode that the module does not
 * support is an error that says why. */
jitkiln_status jitkiln_kernel_set_spec_mode(jitkiln_kernel* kernel, jitkiln_spec_mode mode,
                                            const char* const* names, size_t count,
                                            jitkiln_error** error);

/* How many launches with the same values start a fold in adaptive mode. 0 is the default of 100. */
jitkiln_status jitkiln_kernel_set_fold_threshold(jitkiln_kernel* kernel, uint32_t launches,
                                                 jitkiln_error** error);

/* In folded or adaptive mode: makes the variant for the present values, or waits for it, and loads
 * it in the context of `stream`. Loading waits for running kernels; later launches do not pause. */
jitkiln_status jitkiln_kernel_fold(jitkiln_kernel* kernel, void* stream, jitkiln_error** error);

/* Whether the variant for the present values is ready for the context of `stream`. */
jitkiln_status jitkiln_kernel_is_folded(const jitkiln_kernel* kernel, void* stream, int32_t* folded,
                                        jitkiln_error** error);

/* ==== Family ================================================================================== */

/* Freezes a program, and makes its template instances on demand, for every device that uses them.
 * Sources and inputs are read now. If a header changes after the first build, making a new member
 * is JITKILN_ERROR_CONFLICT. */
jitkiln_status jitkiln_family_create(const jitkiln_program* program, jitkiln_family** family,
                                     jitkiln_error** error);
jitkiln_family* jitkiln_family_retain(jitkiln_family* family);
void jitkiln_family_release(jitkiln_family* family);

/* Each module of a family has its own copy of every variable. So by default it is
 * JITKILN_ERROR_CONFLICT to get a kernel, or to use a symbol, if two modules would then use one
 * variable and either may write it. Set this flag if separate copies are what you want. */
jitkiln_status jitkiln_family_set_separate_variables(jitkiln_family* family, int32_t separate,
                                                     jitkiln_error** error);

/* The module that holds `name`, built if need be, and remembered. Kernels that are no templates and
 * the program's own names share one module, which a NULL `name` gives too. Every other instance is
 * a module of its own. */
jitkiln_status jitkiln_family_get_module(jitkiln_family* family, const char* name,
                                         jitkiln_module** module, jitkiln_error** error);
jitkiln_status jitkiln_family_get_kernel(jitkiln_family* family, const char* name,
                                         jitkiln_kernel** kernel, jitkiln_error** error);

/* Says that all these instances will be wanted, and builds nothing. If there are more of them than
 * workers, several share each run of the compiler. Each is still a module of its own, which then
 * holds the code of the others too. A wrong name spoils no other. */
jitkiln_status jitkiln_family_expect(jitkiln_family* family, const char* const* names, size_t count,
                                     jitkiln_error** error);

/* All that the family has built so far, with its prebuilt code that is not out of date, as one
 * binary to save as a bundle and to give to jitkiln_program_add_prebuilt. This may run the
 * compiler. */
jitkiln_status jitkiln_family_get_binary(jitkiln_family* family, jitkiln_binary** binary,
                                         jitkiln_error** error);

/* Starts building the module that holds `name`, so that asking for it later does not wait. */
jitkiln_status jitkiln_family_start(jitkiln_family* family, const char* name, jitkiln_job** job,
                                    jitkiln_error** error);

/* Looks `name` up and launches it, without making a handle. */
jitkiln_status jitkiln_family_launch(jitkiln_family* family, const char* name,
                                     const jitkiln_launch_config* config, const void* const* values,
                                     const jitkiln_type* types, size_t count,
                                     jitkiln_error** error);

/* The size of a __constant__, which may take a build to learn. */
jitkiln_status jitkiln_family_get_constant_size(jitkiln_family* family, const char* name,
                                                size_t* size, jitkiln_error** error);

/* Writes a __constant__ in every module and context of the family, present and future. */
jitkiln_status jitkiln_family_write_constant(jitkiln_family* family, const char* name,
                                             size_t offset, const void* data, size_t size,
                                             jitkiln_error** error);

/* ==== Described values ======================================================================== */

/* You say what a value is, and the library decides whether it suits a parameter, a variable or a
 * specialization constant, and which bytes it becomes. An error names the path, as in p.grid.dx.
 * Wherever an `element` is asked for, give a jitkiln_scalar or a jitkiln_type. */

enum {
    /* In the `types` of a launch or of specialization values: values[i] is a jitkiln_value*. */
    JITKILN_TYPE_VALUE = 7
};

/* One member of a record. The arrays of these and of jitkiln_value go by their first struct_size.
 */
typedef struct jitkiln_field {
    size_t struct_size;
    const char* name; /* may be NULL */
    size_t offset;
    size_t count;         /* of elements, for an array; 0 means 1 */
    jitkiln_type element; /* which may be a record; JITKILN_TYPE_BYTES(n) suits any n bytes */
} jitkiln_field;

enum {
    JITKILN_RECORD_PARTIAL = 1 /* the record has members that the fields leave out */
};

/* Gives the type of a struct of the host, which is then compared member by member wherever it is
 * passed. `name` is for messages and may be NULL. The type is a plain number that needs no release,
 * holds no size, and is valid in this process only. The same description gives the same number. */
jitkiln_status jitkiln_record_define(const char* name, size_t size, const jitkiln_field* fields,
                                     size_t count, uint32_t flags, jitkiln_type* record,
                                     jitkiln_error** error);
#define JITKILN_TYPE_POINTER_TO_RECORD(record) ((jitkiln_type)((record) + 1U))

typedef int32_t jitkiln_value_kind;
enum {
    JITKILN_VALUE_NULL = 0, /* a null pointer, or an empty span */
    JITKILN_VALUE_BOOL = 1, /* `integer` is 0 or 1 */
    /* `integer`; or if `data` is set, its `count` bytes in little-endian two's complement. For a
     * pointer it is an address. */
    JITKILN_VALUE_INTEGER = 2,
    JITKILN_VALUE_REAL = 3,     /* `real`, which is rounded once and must not overflow */
    JITKILN_VALUE_COMPLEX = 4,  /* `real` and `imaginary` */
    JITKILN_VALUE_NAME = 5,     /* `data` is the text of an enumerator */
    JITKILN_VALUE_SEQUENCE = 6, /* `data` is `count` values: elements, or members in their order */
    JITKILN_VALUE_MAPPING = 7,  /* `data` is `count` values, each with the `name` of a member */
    JITKILN_VALUE_DATA = 8,     /* `data` is `count` times `element` on the host; 0 is for bytes */
    JITKILN_VALUE_ARRAY = 9     /* device memory at `address`; an `element` of 0 suits any */
};

enum {
    /* Numbers of DATA are converted one by one, as INTEGER and REAL are. Without this they must
     * have the declared type, by the rules of jitkiln_type. */
    JITKILN_VALUE_CONVERT = 1,
    JITKILN_VALUE_READ_ONLY = 2 /* the ARRAY suits only a pointer, span or mdspan of const */
};

/* A description allocates nothing, and is read only during the call that it is given to. */
typedef struct jitkiln_value {
    size_t struct_size;
    jitkiln_value_kind kind;
    uint32_t flags;
    const char* name;
    int64_t integer;
    double real;
    double imaginary;
    const void* data;
    size_t count;
    jitkiln_type element;
    uint32_t rank; /* the rest is for an ARRAY */
    uint64_t address;
    const int64_t* shape;   /* only a span, an mdspan and a tensor map need it */
    const int64_t* strides; /* in bytes; NULL is contiguous in row-major order */
    int32_t* may_write;     /* if set, it is told whether device code may write the array */
} jitkiln_value;

/* In C: JITKILN_VALUE(.kind = JITKILN_VALUE_REAL, .real = 0.5) is a pointer to such a value. */
#define JITKILN_VALUE(...) (&(jitkiln_value){.struct_size = sizeof(jitkiln_value), __VA_ARGS__})

/* Converts a value to the bytes of parameter `index`, which has `size`. Pass them on as
 * JITKILN_TYPE_BYTES(size). With a `path` such as "grid.dx" or "weights[2]", this sets only that
 * member and keeps the other bytes. After a failure the bytes that it was to set are unspecified.
 */
jitkiln_status jitkiln_kernel_pack_argument(const jitkiln_kernel* kernel, size_t index,
                                            const char* path, const jitkiln_value* value,
                                            void* data, size_t size, jitkiln_error** error);

/* Converts a value to the `*size` bytes to write at `offset` of a variable. DATA and a SEQUENCE of
 * elements may cover a part of it, and an array of DATA is never converted. If the value's own data
 * is right as it is, `*data` is that, so this also checks a type before a read. Else `*data` is
 * `room`, or NULL if `room_size` is too small; then call again. */
jitkiln_status jitkiln_symbol_pack(const jitkiln_symbol* symbol, size_t offset,
                                   const jitkiln_value* value, void* room, size_t room_size,
                                   const void** data, size_t* size, jitkiln_error** error);

/* As jitkiln_symbol_write, for the member at `path`; NULL is the whole variable. */
jitkiln_status jitkiln_symbol_write_value(jitkiln_symbol* symbol, const char* path,
                                          const jitkiln_value* value, jitkiln_error** error);

/* As jitkiln_symbol_pack and then jitkiln_family_write_constant. */
jitkiln_status jitkiln_family_write_constant_value(jitkiln_family* family, const char* name,
                                                   size_t offset, const jitkiln_value* value,
                                                   jitkiln_error** error);

/* Converts a value to the numbers of type `scalar` that fill `size` bytes, by the same rules. */
jitkiln_status jitkiln_value_convert(const jitkiln_value* value, jitkiln_scalar scalar, void* data,
                                     size_t size, jitkiln_error** error);

enum {
    JITKILN_TENSOR_MAP_BYTES = 128,
    JITKILN_TENSOR_MAP_FILL_NAN = 1 /* elements outside the array read as NaN, and not as 0 */
};

typedef struct jitkiln_tensor_map_config {
    size_t struct_size;
    const uint32_t* box;   /* one size for each dimension of the array, in the order of its shape */
    const uint32_t* steps; /* likewise: take every nth element; NULL takes all */
    uint32_t swizzle_bytes;      /* 0, 32, 64 or 128 */
    uint32_t l2_promotion_bytes; /* 0, 64, 128 or 256 */
    uint32_t flags;
    uint32_t reserved; /* 0 */
} jitkiln_tensor_map_config;

/* Makes the JITKILN_TENSOR_MAP_BYTES of a tiled CUtensorMap for an ARRAY, whose last dimension must
 * be contiguous. Device code gives the coordinates in reverse, with that dimension first. */
jitkiln_status jitkiln_tensor_map_encode(const jitkiln_value* array,
                                         const jitkiln_tensor_map_config* config, void* map,
                                         jitkiln_error** error);

/* ==== Batch =================================================================================== */

/* A batch takes launches and copies, and a submit has the effect of making them on a stream, in
 * order. Runs of launches that come back go out as CUDA graphs, whatever their arguments are, so
 * keep one batch and fill it again. It remembers 64 graphs, which keep their code loaded. */
jitkiln_status jitkiln_batch_create(jitkiln_batch** batch, jitkiln_error** error);
jitkiln_batch* jitkiln_batch_retain(jitkiln_batch* batch);
void jitkiln_batch_release(jitkiln_batch* batch);

/* These check what a launch checks, and copy the arguments and the specialization values. A stream
 * in `config` is optional. It chooses the device for the checks, and the submit must have it too.
 * Memory that the arguments point to must stay until the work has run. */
jitkiln_status jitkiln_batch_add(jitkiln_batch* batch, jitkiln_kernel* kernel,
                                 const jitkiln_launch_config* config, const void* const* values,
                                 const jitkiln_type* types, size_t count, jitkiln_error** error);
jitkiln_status jitkiln_batch_add_from_family(jitkiln_batch* batch, jitkiln_family* family,
                                             const char* name, const jitkiln_launch_config* config,
                                             const void* const* values, const jitkiln_type* types,
                                             size_t count, jitkiln_error** error);

/* As the calls that end in _async. Values and the data of writes are copied now. The `data` of a
 * read must stay valid until the stream has done the copy. */
jitkiln_status jitkiln_batch_add_copy(jitkiln_batch* batch, uint64_t to, uint64_t from, size_t size,
                                      jitkiln_error** error);
jitkiln_status jitkiln_batch_add_fill(jitkiln_batch* batch, uint64_t address, const void* value,
                                      size_t value_size, size_t count, jitkiln_error** error);
jitkiln_status jitkiln_batch_add_write(jitkiln_batch* batch, uint64_t address, const void* data,
                                       size_t size, jitkiln_error** error);
jitkiln_status jitkiln_batch_add_read(jitkiln_batch* batch, uint64_t address, void* data,
                                      size_t size, jitkiln_error** error);
jitkiln_status jitkiln_batch_add_symbol_write(jitkiln_batch* batch, jitkiln_symbol* symbol,
                                              size_t offset, const void* data, size_t size,
                                              jitkiln_error** error);

/* As jitkiln_stamp_check, now and at the start of each submit until the batch is emptied. It is
 * for the memory of copies and fills. */
jitkiln_status jitkiln_batch_require_stamp(jitkiln_batch* batch, uint64_t stamp,
                                           jitkiln_error** error);

/* The launches that are added from a call with true until the next call may overlap each other.
 * They all come after earlier work, and later work comes after them all. */
jitkiln_status jitkiln_batch_set_independent(jitkiln_batch* batch, int32_t independent,
                                             jitkiln_error** error);

/* How many launches, copies, fills and writes it holds. */
jitkiln_status jitkiln_batch_get_size(const jitkiln_batch* batch, size_t* size,
                                      jitkiln_error** error);
/* Empties it, and keeps its graphs. */
jitkiln_status jitkiln_batch_clear(jitkiln_batch* batch, jitkiln_error** error);

enum { JITKILN_SUBMIT_KEEP = 1 /* do not empty the batch */ };

/* Puts the work on the stream `times` times, and empties the batch. `stream_stamp` may be 0. If an
 * item fails, those before it have gone out and the rest have not; the batch is emptied even so. */
jitkiln_status jitkiln_batch_submit(jitkiln_batch* batch, void* stream, uint64_t stream_stamp,
                                    uint64_t times, uint32_t flags, jitkiln_error** error);

/* ==== Search ================================================================================== */

/* Finds the fastest of many configurations in few measurements, for callers who measure by
 * themselves. It needs no toolkit and no GPU. The same calls with the same seed give the same
 * answers.
 *
 * `values` holds a row of `parameter_count` finite numbers for each configuration, and the index of
 * its row stands for a configuration in the other calls. Pass sizes as they are, since ratios and
 * powers of two guide the search. `is_label` is NULL, or has a flag for each parameter which says
 * that its numbers only stand for things with no order, such as types or algorithms. */
jitkiln_status jitkiln_search_create(const double* values, size_t configuration_count,
                                     size_t parameter_count, const int32_t* is_label, uint64_t seed,
                                     jitkiln_search** search, jitkiln_error** error);
jitkiln_search* jitkiln_search_retain(jitkiln_search* search);
void jitkiln_search_release(jitkiln_search* search);

/* Chooses `count` configurations to measure next, none of which has been asked or told before.
 * *given is less only when no others are left. You may ask again before you tell. */
jitkiln_status jitkiln_search_ask(jitkiln_search* search, size_t count, size_t* indexes,
                                  size_t* given, jitkiln_error** error);

/* `seconds` is INFINITY for a configuration that failed. It need not have been asked, and telling
 * it again replaces its time. */
jitkiln_status jitkiln_search_tell(jitkiln_search* search, size_t index, double seconds,
                                   jitkiln_error** error);

/* The fastest that was told, of equals the first. *best is SIZE_MAX until one has succeeded. */
jitkiln_status jitkiln_search_get_best(const jitkiln_search* search, size_t* best,
                                       jitkiln_error** error);

/* ==== Timing ================================================================================== */

/* An array that the arguments of a launch lead to. Telling these is optional, but of an array that
 * it has not been told, the library must copy the whole allocation, which may be a large pool. */
typedef struct jitkiln_array_info {
    size_t struct_size;
    uint64_t address;
    uint64_t size;     /* in bytes */
    uint64_t expected; /* for tuning: device memory with what the kernel must leave there, or 0 */
} jitkiln_array_info;

enum { JITKILN_TIME_WARM_L2 = 1 /* do not empty the L2 cache before each run */ };

typedef struct jitkiln_timing_config {
    size_t struct_size;
    const jitkiln_array_info* arrays;
    size_t array_count;
    uint32_t runs; /* 0 is up to 100, and fewer if they would take over 0.1 seconds */
    uint32_t flags;
} jitkiln_timing_config;

typedef struct jitkiln_timing {
    size_t struct_size;
    double seconds; /* the median */
    double least_seconds;
    double most_seconds;
    uint64_t runs;
} jitkiln_timing;

/* The GPU's time for a launch, without the host's. It waits for the whole context. Each run starts
 * from the same memory and variables, and they end as they were. `timing_config` may be NULL. */
jitkiln_status jitkiln_kernel_time(jitkiln_kernel* kernel, const jitkiln_launch_config* config,
                                   const void* const* values, const jitkiln_type* types,
                                   size_t count, const jitkiln_timing_config* timing_config,
                                   jitkiln_timing* timing, jitkiln_error** error);

/* ==== Tuner =================================================================================== */

/* Its name tells what a parameter is. One that starts with '-' is a compiler option, given as
 * NAME=VALUE, or alone for "true" and not at all for "false". One that the kernel's name holds, as
 * in "scan<float, ITEMS>", is replaced there. The name of a specialization constant sets and folds
 * it. Any other is a macro. */
typedef struct jitkiln_tuning_parameter {
    size_t struct_size;
    const char* name;
    const char* const* values; /* as C++ text; the first is the default */
    size_t value_count;
} jitkiln_tuning_parameter;

enum {
    /* Never tune: the nearest result runs, or the default. JITKILN_TUNE=off does the same. */
    JITKILN_TUNE_OFF = 1,
    /* Time candidates in the caller's context, on its memory, which is restored. A candidate that
     * faults then ends that context, and one that runs long cannot be stopped. */
    JITKILN_TUNE_IN_PLACE = 2,
    JITKILN_TUNE_WARM_L2 = 4,
    JITKILN_TUNE_NO_CHECK = 8,       /* do not compare outputs */
    JITKILN_TUNE_OWN_TOLERANCE = 16, /* use the two tolerances, even if they are 0 */
    JITKILN_TUNE_SHOW_PROGRESS = 32  /* on the standard error stream, if that is a terminal */
};

/* Expressions are integer arithmetic as in C, over the parameters and the kernel's arguments; see
 * docs/guides/tuning.md. Each may be NULL. What is not given here comes from the launch. */
typedef struct jitkiln_tuner_config {
    size_t struct_size;
    const jitkiln_tuning_parameter* parameters;
    size_t parameter_count;
    const char* where; /* which configurations are allowed */
    const char* grid;  /* these four take up to three expressions, with commas between them */
    const char* elements;
    const char* block;
    const char* cluster;
    const char* shared_bytes;
    /* The sizes that make a problem, with commas between them. By default these are the arguments
     * that the other expressions name, or else all integer arguments. */
    const char* problem;
    /* The budget for each problem. With neither, it is 128 evaluations. */
    uint64_t evaluations;
    double seconds;
    double candidate_seconds; /* 0 is one second plus 20 times the default configuration's time */
    /* A float may differ by absolute + relative * |expected|. If both are 0, they go by its type
     * and by the usual size of the numbers in its array. Anything else must be equal. */
    double relative_tolerance;
    double absolute_tolerance;
    uint64_t seed;
    uint32_t flags;
    uint32_t reserved; /* 0 */
} jitkiln_tuner_config;

/* Freezes a program, as a family does, and builds nothing yet. `kernel` may be NULL if the program
 * has only one. The default configuration is the first that `where` allows. */
jitkiln_status jitkiln_tuner_create(const jitkiln_program* program, const char* kernel,
                                    const jitkiln_tuner_config* config, jitkiln_tuner** tuner,
                                    jitkiln_error** error);
jitkiln_tuner* jitkiln_tuner_retain(jitkiln_tuner* tuner);
void jitkiln_tuner_release(jitkiln_tuner* tuner);

/* The default configuration's kernel, built if need be. Arguments are checked against it. Every
 * launch of the tuner has this handle's specialization values and its module's variables. */
jitkiln_status jitkiln_tuner_get_kernel(jitkiln_tuner* tuner, jitkiln_kernel** kernel,
                                        jitkiln_error** error);

/* A hash of the code and the space, as text. It may take a build to learn. */
jitkiln_status jitkiln_tuner_get_identity(jitkiln_tuner* tuner, const char** identity,
                                          jitkiln_error** error);

/* As jitkiln_kernel_launch, with the best configuration. For a problem with no result it first
 * waits for the stream and tunes, unless the stream is being captured. */
jitkiln_status jitkiln_tuner_launch(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                    const void* const* values, const jitkiln_type* types,
                                    size_t count, jitkiln_error** error);

/* The same if that takes no building, loading or tuning. Otherwise it does nothing, so that the
 * caller can call jitkiln_tuner_tune with its arrays, and then launch. */
jitkiln_status jitkiln_tuner_try_launch(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, int32_t* launched, jitkiln_error** error);

/* It is called about ten times a second while tuning goes on. Returning true cancels the tuning.
 * It must not unwind, nor use a tuner. */
typedef int32_t (*jitkiln_tuning_callback)(void* user_data, uint64_t done, uint64_t planned);

enum {
    JITKILN_TUNING_AGAIN = 1,      /* forget what is known of this problem */
    JITKILN_TUNING_ONLY_KNOWN = 2, /* do not tune; if that would be needed, the report is NULL */
    /* Results that no reference has judged do not count. An `expected` array implies this. */
    JITKILN_TUNING_HAS_REFERENCE = 4
};

typedef struct jitkiln_tuning_config {
    size_t struct_size;
    const jitkiln_array_info* arrays;
    size_t array_count;
    jitkiln_tuning_callback callback;
    void* user_data;
    uint32_t flags;
    uint32_t reserved; /* 0 */
} jitkiln_tuning_config;

/* Does all that such a launch would do first, and launches nothing. `tuning_config` and `report`
 * may be NULL. */
jitkiln_status jitkiln_tuner_tune(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                  const void* const* values, const jitkiln_type* types,
                                  size_t count, const jitkiln_tuning_config* tuning_config,
                                  jitkiln_report** report, jitkiln_error** error);

/* Tunes as a launch does, and gives a new handle on the winner, with `config` and its shape in
 * `chosen`, for a batch or for the timer. Both hold for arguments with these sizes and alignments.
 * If the winner has variables of its own to keep in step, this is JITKILN_ERROR_CONFLICT. */
jitkiln_status jitkiln_tuner_choose(jitkiln_tuner* tuner, const jitkiln_launch_config* config,
                                    const void* const* values, const jitkiln_type* types,
                                    size_t count, jitkiln_kernel** kernel,
                                    jitkiln_launch_config* chosen, jitkiln_error** error);

/* Of the last problem that was tuned or looked up. JITKILN_ERROR_NOT_FOUND if there is none. */
jitkiln_status jitkiln_tuner_get_report(jitkiln_tuner* tuner, jitkiln_report** report,
                                        jitkiln_error** error);

/* The results for all problems and GPUs, as a file that every later release reads. Importing adds
 * them to the cache too. Results for other code are JITKILN_ERROR_CONFLICT. */
jitkiln_status jitkiln_tuner_export_results(jitkiln_tuner* tuner, const char* path,
                                            jitkiln_error** error);
jitkiln_status jitkiln_tuner_import_results(jitkiln_tuner* tuner, const char* path,
                                            jitkiln_error** error);

/* The default configuration's binary, which carries the space, the results and the winners' code
 * into its bundle. jitkiln_tuner_open makes of it a tuner that needs no toolkit, and never tunes.
 */
jitkiln_status jitkiln_tuner_make_binary(jitkiln_tuner* tuner, jitkiln_binary** binary,
                                         jitkiln_error** error);
jitkiln_status jitkiln_tuner_open(const jitkiln_binary* binary, jitkiln_tuner** tuner,
                                  jitkiln_error** error);

jitkiln_report* jitkiln_report_retain(jitkiln_report* report);
void jitkiln_report_release(jitkiln_report* report);

typedef int32_t jitkiln_report_origin;
enum {
    JITKILN_REPORT_TUNED = 1,   /* by this call */
    JITKILN_REPORT_STORED = 2,  /* earlier */
    JITKILN_REPORT_NEAREST = 3, /* tuning was not possible; the candidates are another problem's */
    JITKILN_REPORT_DEFAULT = 4  /* likewise, and no result suited */
};

typedef struct jitkiln_report_info {
    size_t struct_size;
    const char* kernel;
    const char* device;
    const char* problem; /* such as "n <= 1048576" */
    const char* const* parameter_names;
    size_t parameter_count;
    size_t
        candidate_count; /* the first is the one that runs; then come the others, fastest first */
    uint64_t space_size; /* the configurations that could be tried; 0 if that is not known */
    double seconds;      /* that this tuning took */
    jitkiln_report_origin origin;
} jitkiln_report_info;

typedef int32_t jitkiln_candidate_status;
enum {
    JITKILN_CANDIDATE_OK = 0,
    JITKILN_CANDIDATE_NOT_BUILT = 1,
    JITKILN_CANDIDATE_CANNOT_LAUNCH = 2,
    JITKILN_CANDIDATE_FAULTED = 3,
    JITKILN_CANDIDATE_TOO_SLOW = 4,
    JITKILN_CANDIDATE_DIFFERS = 5,
    JITKILN_CANDIDATE_NOT_TIMED = 6 /* the default, where there was no tuning */
};

typedef struct jitkiln_candidate_info {
    size_t struct_size;
    const char* const* values; /* one for each parameter */
    const char* message;       /* why it failed, or "" */
    double seconds;            /* 0 if it was not timed */
    double timed_at;           /* seconds since the start of the tuning that first timed it */
    uint32_t registers;
    uint32_t shared_bytes; /* static and dynamic */
    uint32_t local_bytes;
    jitkiln_candidate_status status;
    int32_t was_stored; /* this tuning took it over from an earlier one */
} jitkiln_candidate_info;

jitkiln_status jitkiln_report_get_info(const jitkiln_report* report, jitkiln_report_info* info,
                                       jitkiln_error** error);
jitkiln_status jitkiln_report_get_candidate_info(const jitkiln_report* report, size_t index,
                                                 jitkiln_candidate_info* info,
                                                 jitkiln_error** error);

typedef int32_t jitkiln_report_format;
enum { JITKILN_REPORT_TABLE = 0, JITKILN_REPORT_JSON = 1, JITKILN_REPORT_CSV = 2 };

jitkiln_status jitkiln_report_get_text(const jitkiln_report* report, jitkiln_report_format format,
                                       const char** text, jitkiln_error** error);

/* ==== Devices, memory and streams, for callers with no other CUDA binding ===================== */

/* 1000 * major + 10 * minor of the newest CUDA that the driver supports. */
jitkiln_status jitkiln_get_driver_version(uint32_t* version, jitkiln_error** error);

/* With no driver or no GPU this is JITKILN_ERROR_NO_DEVICE, whose message says which. */
jitkiln_status jitkiln_device_get_count(int32_t* count, jitkiln_error** error);

typedef struct jitkiln_device_info {
    size_t struct_size;
    const char* name;         /* static */
    const char* architecture; /* such as "sm_90"; static */
    uint64_t memory_bytes;
    int32_t ordinal;
    uint32_t multiprocessors;
    uint32_t max_threads_per_block;
    uint32_t max_threads_per_multiprocessor;
    uint32_t max_shared_bytes_per_block; /* with the opt-in */
    uint32_t max_shared_bytes_per_multiprocessor;
} jitkiln_device_info;

jitkiln_status jitkiln_device_get_info(int32_t device, jitkiln_device_info* info,
                                       jitkiln_error** error);

/* Makes the device's primary context the calling thread's current one, as cudaSetDevice does. */
jitkiln_status jitkiln_device_set_current(int32_t device, jitkiln_error** error);

/* A call that takes a device works in the current context if that is on the device, else in the
 * device's primary context. */
jitkiln_status jitkiln_device_synchronize(int32_t device, jitkiln_error** error);

/* A size of 0 gives the address 0, and freeing 0 does nothing. */
jitkiln_status jitkiln_memory_allocate(int32_t device, size_t size, uint64_t* address,
                                       jitkiln_error** error);
jitkiln_status jitkiln_memory_free(uint64_t address, jitkiln_error** error);

/* These three are ordered as the legacy default stream is, in the context that allocated `address`
 * or `from`, and complete when they return. They also wait for what jitkiln has put on default and
 * blocking streams of its green contexts, and for the default stream of a current one. */
jitkiln_status jitkiln_memory_write(uint64_t address, const void* data, size_t size,
                                    jitkiln_error** error);
jitkiln_status jitkiln_memory_read(uint64_t address, void* data, size_t size,
                                   jitkiln_error** error);
jitkiln_status jitkiln_memory_copy(uint64_t to, uint64_t from, size_t size, jitkiln_error** error);

/* In stream order. `data` must stay valid until the stream has done the copy. */
jitkiln_status jitkiln_memory_write_async(uint64_t address, const void* data, size_t size,
                                          void* stream, jitkiln_error** error);
jitkiln_status jitkiln_memory_read_async(uint64_t address, void* data, size_t size, void* stream,
                                         jitkiln_error** error);
jitkiln_status jitkiln_memory_copy_async(uint64_t to, uint64_t from, size_t size, void* stream,
                                         jitkiln_error** error);

enum { JITKILN_MAX_FILL_VALUE_BYTES = 256 };

/* Writes a value `count` times. The first is ordered as jitkiln_memory_write is. Both have read
 * `value` when they return. */
jitkiln_status jitkiln_memory_fill(uint64_t address, const void* value, size_t value_size,
                                   size_t count, jitkiln_error** error);
jitkiln_status jitkiln_memory_fill_async(uint64_t address, const void* value, size_t value_size,
                                         size_t count, void* stream, jitkiln_error** error);

/* Page-locked host memory, which every device copies to and from at full speed while the host goes
 * on. It ends with the context that it was made in, and jitkiln_memory_get_stamp takes its address.
 * A size of 0 gives NULL, and freeing NULL does nothing. */
jitkiln_status jitkiln_pinned_allocate(size_t size, void** data, jitkiln_error** error);
jitkiln_status jitkiln_pinned_free(void* data, jitkiln_error** error);

enum { JITKILN_STREAM_NON_BLOCKING = 1 /* not ordered with the legacy default stream */ };

/* The stream is a plain CUstream, which the caller destroys. Destroying NULL does nothing. */
jitkiln_status jitkiln_stream_create(int32_t device, uint32_t flags, void** stream,
                                     jitkiln_error** error);
jitkiln_status jitkiln_stream_destroy(void* stream, jitkiln_error** error);
jitkiln_status jitkiln_stream_synchronize(void* stream, jitkiln_error** error);

/* Makes later work on `stream` wait for the work that is on `other` now. The host does not wait. */
jitkiln_status jitkiln_stream_wait(void* stream, void* other, jitkiln_error** error);

/* The ordinal of the device that work on `stream` goes to. */
jitkiln_status jitkiln_stream_get_device(void* stream, int32_t* device, jitkiln_error** error);

enum { JITKILN_EVENT_NO_TIMING = 1 /* for ordering alone, which is cheaper */ };

/* An event marks a point in a stream of its device. One that has not been recorded counts as
 * reached. Once its context is gone, using it is JITKILN_ERROR_CONFLICT. */
jitkiln_status jitkiln_event_create(int32_t device, uint32_t flags, jitkiln_event** event,
                                    jitkiln_error** error);
jitkiln_event* jitkiln_event_retain(jitkiln_event* event);
void jitkiln_event_release(jitkiln_event* event);

/* Moves the event to the end of the work that is on `stream` now. */
jitkiln_status jitkiln_event_record(jitkiln_event* event, void* stream, jitkiln_error** error);
/* Makes later work on `stream`, which may be on any device, wait for the event. */
jitkiln_status jitkiln_stream_wait_event(void* stream, const jitkiln_event* event,
                                         jitkiln_error** error);
jitkiln_status jitkiln_event_synchronize(const jitkiln_event* event, jitkiln_error** error);
jitkiln_status jitkiln_event_is_done(const jitkiln_event* event, int32_t* done,
                                     jitkiln_error** error);
/* Waits for both, and gives the GPU's time from `start` to `event`. */
jitkiln_status jitkiln_event_get_seconds_since(const jitkiln_event* event,
                                               const jitkiln_event* start, double* seconds,
                                               jitkiln_error** error);

/* Memory and streams end with their context, as when a device is reset, and the driver then gives
 * their addresses to new ones. To tell, get a stamp when you make one, and check it before each use
 * and before freeing. The check is JITKILN_ERROR_CONFLICT once the context is gone; then free
 * nothing. A stamp is a plain number that needs no release. The address 0 and default streams have
 * the stamp 0, which always passes. */
jitkiln_status jitkiln_memory_get_stamp(uint64_t address, uint64_t* stamp, jitkiln_error** error);
jitkiln_status jitkiln_stream_get_stamp(void* stream, uint64_t* stamp, jitkiln_error** error);
jitkiln_status jitkiln_stamp_check(uint64_t stamp, jitkiln_error** error);

#ifdef __cplusplus
}
#endif

#endif /* JITKILN_JITKILN_H */
