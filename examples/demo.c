/* From CUDA text to checked results, in plain C: two template kernels that share a __constant__
 * table, and a CUB radix sort of each tile of 16M keys. With no GPU it compiles them and stops. */
#include <jitkiln/jitkiln.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TABLE_SIZE = 16,
    VALUE_COUNT = 100000,
    SORT_THREADS = 256,
    SORT_TILE = SORT_THREADS * 16,
    KEY_COUNT = 16 * 1024 * 1024
};

static const char table_source[] =
    "__constant__ int table[16];\n"
    "\n"
    "template <class T> __global__ void weigh(T* values, int count) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < count) values[i] *= table[i % 16];\n"
    "}\n"
    "\n"
    "template <class T> __global__ void translate(T* values, int count) {\n"
    "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < count) values[i] = table[values[i] % 16];\n"
    "}\n";

static const char sort_source[] =
    "#include <cub/block/block_radix_sort.cuh>\n"
    "\n"
    "template <int Threads, int Items> __global__ __launch_bounds__(Threads)\n"
    "void sort_tiles(unsigned* keys) {\n"
    "    using Sort = cub::BlockRadixSort<unsigned, Threads, Items>;\n"
    "    __shared__ typename Sort::TempStorage storage;\n"
    "    unsigned* tile = keys + blockIdx.x * Threads * Items + threadIdx.x;\n"
    "    unsigned mine[Items];\n"
    "    for (int i = 0; i < Items; ++i) mine[i] = tile[i * Threads];\n"
    "    Sort(storage).SortBlockedToStriped(mine);\n"
    "    for (int i = 0; i < Items; ++i) tile[i * Threads] = mine[i];\n"
    "}\n";

static const char* const table_names[] = {"weigh<float>", "translate<int>", NULL};
static const char* const sort_names[] = {"sort_tiles<256, 16>", NULL};

static jitkiln_error* error;

static void check(jitkiln_status status) {
    if (status != JITKILN_OK) {
        fprintf(stderr, "%s: %s\n", jitkiln_status_get_name(status),
                jitkiln_error_get_message(error));
        exit(EXIT_FAILURE);
    }
}

static void* allocate(size_t size) {
    void* memory = malloc(size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static void show_kernels(const jitkiln_binary* binary, const char* file) {
    jitkiln_binary_info info = {.struct_size = sizeof info};
    jitkiln_target_info target = {.struct_size = sizeof target};
    check(jitkiln_binary_get_info(binary, &info, &error));
    check(jitkiln_binary_get_target_info(binary, 0, &target, &error));
    printf("%s for %s, %s\n", file, target.architecture,
           info.cache == JITKILN_CACHE_OUTCOME_HIT ? "from the cache" : "compiled");

    for (size_t k = 0; k < target.kernel_count; ++k) {
        jitkiln_kernel_info kernel = {.struct_size = sizeof kernel};
        check(jitkiln_binary_get_kernel_info(binary, 0, k, &kernel, &error));
        printf("  %s(", kernel.name);
        for (size_t p = 0; p < kernel.param_count; ++p) {
            jitkiln_param_info param = {.struct_size = sizeof param};
            check(jitkiln_binary_get_param_info(binary, 0, k, p, &param, &error));
            printf("%s%s", p == 0 ? "" : ", ", param.type_name);
        }
        printf("): %u registers, %u bytes of shared memory\n", kernel.registers,
               kernel.static_shared_bytes);
    }
}

/* With no `target`, the code is for the GPU at hand. */
static jitkiln_binary* build(jitkiln_compiler* compiler, const char* file, const char* source,
                             const char* const* names, const char* target) {
    jitkiln_program* program = NULL;
    jitkiln_binary* binary = NULL;
    check(jitkiln_program_create(compiler, &program, &error));
    check(jitkiln_program_add_source(program, file, source, strlen(source), NULL, 0, &error));
    for (; *names; ++names) {
        check(jitkiln_program_add_name(program, *names, &error));
    }
    if (target) {
        check(jitkiln_program_add_target(program, target, &error));
    }
    check(jitkiln_program_build(program, &binary, &error));
    jitkiln_program_release(program);
    show_kernels(binary, file);
    return binary;
}

/* Copies `data` to the GPU, launches the kernel on it, and copies it back. A kernel with two
 * parameters also takes `count`. */
static void run(jitkiln_module* module, const char* name, const jitkiln_launch_config* config,
                void* data, size_t size, const int* count) {
    jitkiln_kernel* kernel = NULL;
    uint64_t address = 0;
    const void* values[] = {&address, count};
    const jitkiln_type types[] = {JITKILN_TYPE_POINTER, JITKILN_TYPE_INT32};

    check(jitkiln_module_get_kernel(module, name, &kernel, &error));
    check(jitkiln_memory_allocate(JITKILN_CURRENT_DEVICE, size, &address, &error));
    check(jitkiln_memory_write(address, data, size, &error));
    check(jitkiln_kernel_launch(kernel, config, values, types, count ? 2 : 1, &error));
    check(jitkiln_memory_read(address, data, size, &error));
    check(jitkiln_memory_free(address, &error));
    jitkiln_kernel_release(kernel);
}

static void report(const char* name, int wrong, int count) {
    if (wrong == 0) {
        printf("%s: all %d values match the CPU\n", name, count);
    } else {
        printf("%s: %d of %d values DIFFER from the CPU\n", name, wrong, count);
    }
}

/* Both of these return how many results were wrong. */
static int run_table_kernels(jitkiln_binary* binary) {
    static const int table[TABLE_SIZE] = {2,  3,  5,  7,  11, 13, 17, 19,
                                          23, 29, 31, 37, 41, 43, 47, 53};
    static float floats[VALUE_COUNT];
    static int ints[VALUE_COUNT];
    const int count = VALUE_COUNT;
    const jitkiln_launch_config config = {.struct_size = sizeof config,
                                          .flags = JITKILN_LAUNCH_OVER_ELEMENTS,
                                          .elements = VALUE_COUNT};
    for (int i = 0; i < count; ++i) {
        floats[i] = (float)i;
        ints[i] = 7 * i;
    }

    /* The table is written once, and both kernels read it. */
    jitkiln_module* module = NULL;
    jitkiln_symbol* symbol = NULL;
    check(jitkiln_module_load(binary, &module, &error));
    check(jitkiln_module_get_symbol(module, "table", &symbol, &error));
    check(jitkiln_symbol_write(symbol, 0, table, sizeof table, &error));
    run(module, table_names[0], &config, floats, sizeof floats, &count);
    run(module, table_names[1], &config, ints, sizeof ints, &count);
    jitkiln_symbol_release(symbol);
    jitkiln_module_release(module);

    /* Every product is below 2^24, so a float holds it exactly. */
    int wrong_floats = 0;
    int wrong_ints = 0;
    for (int i = 0; i < count; ++i) {
        wrong_floats += floats[i] != (float)(i * table[i % TABLE_SIZE]);
        wrong_ints += ints[i] != table[7 * i % TABLE_SIZE];
    }
    report(table_names[0], wrong_floats, count);
    report(table_names[1], wrong_ints, count);
    return wrong_floats + wrong_ints;
}

static int compare_keys(const void* left, const void* right) {
    const uint32_t a = *(const uint32_t*)left;
    const uint32_t b = *(const uint32_t*)right;
    return (a > b) - (a < b);
}

static int run_sort(jitkiln_binary* binary) {
    const size_t size = KEY_COUNT * sizeof(uint32_t);
    uint32_t* keys = allocate(size);
    uint32_t* expected = allocate(size);
    uint64_t state = 1;
    for (int i = 0; i < KEY_COUNT; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        keys[i] = expected[i] = (uint32_t)(state >> 32U);
    }

    const jitkiln_launch_config config = {
        .struct_size = sizeof config, .grid = {KEY_COUNT / SORT_TILE}, .block = {SORT_THREADS}};
    jitkiln_module* module = NULL;
    check(jitkiln_module_load(binary, &module, &error));
    run(module, sort_names[0], &config, keys, size, NULL);
    jitkiln_module_release(module);

    for (int start = 0; start < KEY_COUNT; start += SORT_TILE) {
        qsort(expected + start, SORT_TILE, sizeof *expected, compare_keys);
    }
    int wrong = 0;
    for (int i = 0; i < KEY_COUNT; ++i) {
        wrong += keys[i] != expected[i];
    }
    free(expected);
    free(keys);
    report(sort_names[0], wrong, KEY_COUNT);
    return wrong;
}

int main(void) {
    jitkiln_device_info device = {.struct_size = sizeof device};
    const jitkiln_status status = jitkiln_device_get_info(JITKILN_CURRENT_DEVICE, &device, &error);
    jitkiln_error* no_gpu = NULL;
    if (status == JITKILN_ERROR_NO_DEVICE) {
        no_gpu = error;
    } else {
        check(status);
    }
    printf("jitkiln %s, %s\n", jitkiln_get_version(), no_gpu ? "no GPU" : device.name);

    jitkiln_compiler* compiler = NULL;
    check(jitkiln_compiler_create(&compiler, &error));
    const char* target = no_gpu ? "sm_90" : NULL;
    jitkiln_binary* tables = build(compiler, "table.cu", table_source, table_names, target);
    jitkiln_binary* sort = build(compiler, "sort.cu", sort_source, sort_names, target);

    int wrong = 0;
    if (no_gpu) {
        printf("Launching them needs a GPU: %s\n", jitkiln_error_get_message(no_gpu));
    } else {
        wrong += run_table_kernels(tables);
        wrong += run_sort(sort);
    }
    jitkiln_binary_release(sort);
    jitkiln_binary_release(tables);
    jitkiln_compiler_release(compiler);
    jitkiln_error_release(no_gpu);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
