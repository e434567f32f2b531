/* The calls of languages.py, from C. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <jitkiln/jitkiln.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { large_count = 1 << 20, rounds = 10 };

struct Params {
    float a;
    uint64_t x;
    int n;
};

static jitkiln_error* error;
static jitkiln_compiler* compiler;
static void* stream;
static float host[large_count];

static void check(jitkiln_status status) {
    if (status != JITKILN_OK) {
        fprintf(stderr, "%s\n", jitkiln_error_get_message(error));
        exit(1);
    }
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

#define TIME_CALL(name, count, ...)                                                                \
    do {                                                                                           \
        double times[rounds];                                                                      \
        for (int round = 0; round < rounds; ++round) {                                             \
            const double begin = microseconds();                                                   \
            for (int i = 0; i < (count); ++i) {                                                    \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
            times[round] = (microseconds() - begin) / (count);                                     \
            check(jitkiln_stream_synchronize(stream, &error));                                     \
        }                                                                                          \
        qsort(times + 1, rounds - 1, sizeof times[0], ascending);                                  \
        printf("%s %g\n", name, times[rounds / 2]);                                                \
    } while (0)

static jitkiln_program* program_of(const char* path) {
    jitkiln_program* program = NULL;
    check(jitkiln_program_create(compiler, &program, &error));
    check(jitkiln_program_add_source_file(program, path, NULL, 0, &error));
    return program;
}

static jitkiln_binary* build(const jitkiln_program* program) {
    jitkiln_binary* binary = NULL;
    check(jitkiln_program_build(program, &binary, &error));
    return binary;
}

static jitkiln_binary* open_bundle(const char* path) {
    jitkiln_binary* binary = NULL;
    check(jitkiln_binary_open_file(compiler, path, &binary, &error));
    return binary;
}

static jitkiln_module* load(const char* path) {
    jitkiln_module* module = NULL;
    check(jitkiln_module_load(build(program_of(path)), &module, &error));
    return module;
}

static jitkiln_kernel* kernel_of(const jitkiln_module* module, const char* name) {
    jitkiln_kernel* kernel = NULL;
    check(jitkiln_module_get_kernel(module, name, &kernel, &error));
    return kernel;
}

static jitkiln_symbol* symbol_of(const jitkiln_module* module, const char* name) {
    jitkiln_symbol* symbol = NULL;
    check(jitkiln_module_get_symbol(module, name, &symbol, &error));
    return symbol;
}

static void time_builds(void) {
    const jitkiln_program* const small = program_of("small.cu");
    const jitkiln_program* const large = program_of("large.cu");
    jitkiln_program* const linked = program_of("caller.cu");
    check(jitkiln_program_add_input_file(linked, "large.a", &error));
    TIME_CALL("hit_small", 20, jitkiln_binary_release(build(small)));
    TIME_CALL("hit_large", 1, jitkiln_binary_release(build(large)));
    TIME_CALL("hit_archive", 1, jitkiln_binary_release(build(linked)));
    TIME_CALL("open_small", 20, jitkiln_binary_release(open_bundle("small.jkb")));
    TIME_CALL("open_large", 1, jitkiln_binary_release(open_bundle("large.jkb")));
    const jitkiln_module* const many = load("large.cu");
    TIME_CALL("find_kernel", 100, jitkiln_kernel_release(kernel_of(many, "k777")));
    TIME_CALL("find_symbol", 100, jitkiln_symbol_release(symbol_of(many, "v777")));
}

static void time_copies(const jitkiln_module* code, uint64_t x) {
    jitkiln_symbol* const table = symbol_of(code, "table");
    TIME_CALL("write_symbol", 50, check(jitkiln_symbol_write(table, 0, host, 16, &error)));
    TIME_CALL("write_small", 50, check(jitkiln_memory_write(x, host, 16, &error)));
    TIME_CALL("read_small", 50, check(jitkiln_memory_read(x, host, 16, &error)));
    TIME_CALL("write_large", 2, check(jitkiln_memory_write(x, host, sizeof host, &error)));
}

static jitkiln_tuner* make_tuner(void) {
    const char* const blocks[] = {"32", "64"};
    const jitkiln_tuning_parameter block = {sizeof block, "BLOCK", blocks, 2};
    const jitkiln_tuner_config space = {.struct_size = sizeof space,
                                        .parameters = &block,
                                        .parameter_count = 1,
                                        .block = "BLOCK",
                                        .elements = "n"};
    jitkiln_tuner* tuner = NULL;
    check(jitkiln_tuner_create(program_of("tuned.cu"), NULL, &space, &tuner, &error));
    return tuner;
}

int main(int argc, char** argv) {
    if (argc < 2 || chdir(argv[1]) != 0) {
        return 2;
    }
    check(jitkiln_compiler_create(&compiler, &error));
    check(jitkiln_stream_create(JITKILN_CURRENT_DEVICE, 0, &stream, &error));
    struct Params params = {1, 0, 3};
    check(jitkiln_memory_allocate(JITKILN_CURRENT_DEVICE, sizeof host, &params.x, &error));
    const void* values[30];
    jitkiln_type types[30];
    for (int i = 0; i < 30; i += 3) {
        values[i] = &params.x;
        values[i + 1] = &params.n;
        values[i + 2] = &params.a;
        types[i] = JITKILN_TYPE_POINTER_TO(JITKILN_SCALAR_FLOAT32);
        types[i + 1] = JITKILN_TYPE_INT32;
        types[i + 2] = JITKILN_TYPE_FLOAT32;
    }
    const jitkiln_launch_config shape = {.struct_size = sizeof shape, .grid = {1}, .block = {1}};
    jitkiln_launch_config config = shape;
    config.stream = stream;
    const jitkiln_module* const code = load("small.cu");
    jitkiln_kernel* const one = kernel_of(code, "one");
    check(jitkiln_kernel_launch(one, &config, values, types, 1, &error));
    check(jitkiln_stream_synchronize(stream, &error));
    if (argc > 2) {
        return 0;
    }
    time_builds();

    jitkiln_kernel* const thirty = kernel_of(code, "thirty");
    jitkiln_kernel* const packed = kernel_of(code, "packed");
    const void* const record = &params;
    const jitkiln_type record_type = JITKILN_TYPE_STRUCT(sizeof params);
    TIME_CALL("launch_1", 400,
              check(jitkiln_kernel_launch(one, &config, values, types, 1, &error)));
    TIME_CALL("launch_30", 400,
              check(jitkiln_kernel_launch(thirty, &config, values, types, 30, &error)));
    TIME_CALL("launch_struct", 400,
              check(jitkiln_kernel_launch(packed, &config, &record, &record_type, 1, &error)));
    time_copies(code, params.x);

    jitkiln_kernel* const folded = kernel_of(load("folded.cu"), "one");
    const char* const bias = "bias";
    check(jitkiln_kernel_set_spec_mode(folded, JITKILN_SPEC_MODE_FOLDED, NULL, 0, &error));
    TIME_CALL("launch_folded", 400, {
        params.n = i % 2;
        check(jitkiln_kernel_set_specs(folded, &bias, &values[1], &types[1], 1, &error));
        check(jitkiln_kernel_launch(folded, &config, values, types, 1, &error));
    });
    jitkiln_batch* batch = NULL;
    check(jitkiln_batch_create(&batch, &error));
    TIME_CALL("batch", 25, {
        for (int item = 0; item < 16; ++item) {
            params.a += 1;
            check(jitkiln_batch_add(batch, packed, &shape, &record, &record_type, 1, &error));
        }
        check(jitkiln_batch_submit(batch, stream, 0, 1, 0, &error));
    });
    jitkiln_tuner* const tuner = make_tuner();
    const jitkiln_launch_config open = {.struct_size = sizeof open, .stream = stream};
    params.n = 32;
    TIME_CALL("launch_tuned", 400,
              check(jitkiln_tuner_launch(tuner, &open, values, types, 2, &error)));
    return 0;
}
