#include "pool/step_thread.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/thread.hpp"

#include <memory>

namespace kiln {
namespace {

using Body = std::function<void()>;

// Only the pages that are touched cost memory. The smaller sizes are for `ulimit -v`.
constexpr std::size_t largest_stack = std::size_t{512} << 20U;
constexpr std::size_t smallest_stack = std::size_t{8} << 20U;

void* run_body(void* argument) {
    const std::unique_ptr<Body> body(static_cast<Body*>(argument));
    (*body)();
    return nullptr;
}

int create_thread(pthread_t& thread, std::size_t stack_bytes, Body* body) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    // NVRTC has frames that would step over a guard of one page.
    pthread_attr_setguardsize(&attributes, std::size_t{1} << 20U);
    const SignalsBlocked blocked;
    const int code = pthread_create(&thread, &attributes, run_body, body);
    pthread_attr_destroy(&attributes);
    return code;
}

} // namespace

pthread_t start_step_thread(Body body) {
    auto* const owned = new Body(std::move(body));
    int code = 0;
    for (std::size_t stack_bytes = largest_stack; stack_bytes >= smallest_stack; stack_bytes /= 4) {
        pthread_t thread{};
        code = create_thread(thread, stack_bytes, owned);
        if (code == 0) {
            return thread;
        }
    }
    delete owned;
    fail(JITKILN_ERROR_OUT_OF_MEMORY, "cannot start a thread for the compiler: {}",
         system_message(code));
}

} // namespace kiln
