/* Passes the struct of the kernel `smooth` from C, one member at a time. */
#include "nested_struct.h"

jitkiln_status launch_smooth_from_c(jitkiln_kernel* kernel, uint64_t in, uint64_t out, int count,
                                    jitkiln_error** error) {
    const char* const paths[] = {"grid.dx", "grid.n", "edge", "in", "out"};
    const jitkiln_value* const members[] = {
        JITKILN_VALUE(.kind = JITKILN_VALUE_REAL, .real = 0.25),
        JITKILN_VALUE(.kind = JITKILN_VALUE_INTEGER, .integer = count),
        JITKILN_VALUE(.kind = JITKILN_VALUE_NAME, .data = "wrap"),
        JITKILN_VALUE(.kind = JITKILN_VALUE_ARRAY, .address = in,
                      .element = JITKILN_SCALAR_FLOAT32),
        JITKILN_VALUE(.kind = JITKILN_VALUE_ARRAY, .address = out,
                      .element = JITKILN_SCALAR_FLOAT32)};
    char bytes[32] = {0};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; ++i) {
        const jitkiln_status status = jitkiln_kernel_pack_argument(kernel, 0, paths[i], members[i],
                                                                   bytes, sizeof bytes, error);
        if (status != JITKILN_OK) {
            return status;
        }
    }
    const jitkiln_launch_config config = {.struct_size = sizeof config,
                                          .flags = JITKILN_LAUNCH_OVER_ELEMENTS,
                                          .elements = (uint64_t)count};
    const void* const value = bytes;
    const jitkiln_type type = JITKILN_TYPE_BYTES(sizeof bytes);
    return jitkiln_kernel_launch(kernel, &config, &value, &type, 1, error);
}
