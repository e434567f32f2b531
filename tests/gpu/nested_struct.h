#pragma once

#include <jitkiln/jitkiln.h>

#ifdef __cplusplus
extern "C"
#endif
    jitkiln_status
    launch_smooth_from_c(jitkiln_kernel* kernel, uint64_t in, uint64_t out, int count,
                         jitkiln_error** error);
