#pragma once

#include <functional>
#include <pthread.h>

namespace kiln {

/// Starts a thread for one step, with every signal blocked. The caller joins or detaches it, and
/// `body` must not throw. Throws JITKILN_ERROR_OUT_OF_MEMORY.
///
/// Each step gets a new thread, because nvJitLink keeps state in a thread that makes a later link
/// crash, and a large stack, because NVRTC recurses as deeply as the source nests.
pthread_t start_step_thread(std::function<void()> body);

} // namespace kiln
