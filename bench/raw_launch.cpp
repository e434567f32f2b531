// The baseline of python_launch.py: a round of raw launches, in the same process and context.
#include "measure.hpp"

extern "C" double raw_launch_round(void* function, void* stream, void** arguments, int launches) {
    const auto call = CU_FUNCTION(cuLaunchKernel);
    bool failed = false;
    const double time = bench::seconds([&] {
        for (int i = 0; i < launches; ++i) {
            failed |= call(static_cast<CUfunction>(function), 1, 1, 1, 32, 1, 1, 0,
                           static_cast<CUstream>(stream), arguments, nullptr) != CUDA_SUCCESS;
        }
    });
    return failed ? -1 : time;
}
