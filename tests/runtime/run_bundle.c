/* Launches the kernel `plain` of a bundle with whatever driver is on the library path, and says how
 * that went. It releases one handle after main has returned, and the others never. */
#include <jitkiln/jitkiln.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not static, so that a leak checker sees them even in an optimized build. */
jitkiln_compiler* compiler;
jitkiln_binary* binary;
jitkiln_module* module;
jitkiln_kernel* kernel;

static void release_kernel(void) {
    jitkiln_kernel_release(kernel);
}

static void list_mapped_compilers(void) {
    char line[4096];
    FILE* maps = fopen("/proc/self/maps", "r");
    if (maps == NULL) {
        puts("cannot read the memory map");
        return;
    }
    while (fgets(line, sizeof line, maps) != NULL) {
        if (strstr(line, "libnvrtc") != NULL || strstr(line, "libnvJitLink") != NULL) {
            fputs(line, stdout);
        }
    }
    fclose(maps);
}

int main(int argc, char** argv) {
    const void* out = NULL;
    const float scale = 2;
    const void* values[] = {&out, &scale};
    const jitkiln_type types[] = {JITKILN_TYPE_POINTER, JITKILN_TYPE_FLOAT32};
    const jitkiln_launch_config config = {.struct_size = sizeof config, .grid = {1}, .block = {1}};
    jitkiln_counters counters = {.struct_size = sizeof counters};
    jitkiln_error* error = NULL;
    if (argc != 2 || atexit(release_kernel) != 0) {
        return 2;
    }
    if (jitkiln_compiler_create(&compiler, &error) ||
        jitkiln_binary_open_file(compiler, argv[1], &binary, &error) ||
        jitkiln_module_load(binary, &module, &error) ||
        jitkiln_module_get_kernel(module, "plain", &kernel, &error) ||
        jitkiln_kernel_launch(kernel, &config, values, types, 2, &error) ||
        jitkiln_compiler_get_counters(compiler, &counters, &error)) {
        printf("%s: %s\n", jitkiln_status_get_name(jitkiln_error_get_status(error)),
               jitkiln_error_get_message(error));
        jitkiln_error_release(error);
        return 0;
    }
    list_mapped_compilers();
    printf("launched with %d workers\n", (int)counters.workers_started);
    return 0;
}
