#include "runtime/context.hpp"

namespace kiln {
namespace {

Context describe(cu::Context handle) {
    const std::uint64_t id = id_of(handle);
    const ContextScope scope(handle);
    return {handle, id, &find_device(JITKILN_CURRENT_DEVICE)};
}

cu::Context handle_of_stream(const Driver& api, cu::Stream stream) {
    cu::Context context = nullptr;
    if (is_default_stream(stream)) {
        context = current_context();
        return context != nullptr ? context : primary_context(0);
    }
    cu::Result result = api.stream_context(stream, &context);
    // Some drivers refuse a stream from cuGreenCtxStreamCreate.
    void* green = nullptr;
    if (result == cu::not_supported && api.stream_green_context != nullptr &&
        api.context_from_green != nullptr &&
        api.stream_green_context(stream, &green) == cu::success && green != nullptr) {
        result = api.context_from_green(&context, green);
    }
    check(result, "find the stream's context");
    return context;
}

} // namespace

// A reset of the device deactivates it whoever holds it. Its handle stays valid while it is
// retained, and retaining it again revives it.
cu::Context primary_context(int ordinal) {
    const Driver& api = driver();
    static auto* const retained = new std::atomic<cu::Context>[api.devices.size()]();
    cu::Context context = retained[ordinal].load(std::memory_order_acquire);
    unsigned long long id = 0;
    if (context == nullptr || api.context_id(context, &id) != cu::success) {
        check(api.primary_retain(&context, ordinal), "start the device's primary context");
        retained[ordinal].store(context, std::memory_order_release);
    }
    return context;
}

Context context_of_stream(cu::Stream stream) {
    return describe(handle_of_stream(driver(), stream));
}

Context context_of_device(int ordinal) {
    const Device& device = find_device(ordinal);
    cu::Context current = current_context();
    const bool suits = current != nullptr && &find_device(JITKILN_CURRENT_DEVICE) == &device;
    return describe(suits ? current : primary_context(device.ordinal));
}

Context context_of_address(cu::Address address) {
    cu::Context context = nullptr;
    const cu::Result result = driver().pointer_attribute(&context, cu::pointer_context, address);
    if (result != cu::invalid_value && result != cu::invalid_context) {
        check(result, "find the context of an address");
    }
    // Memory from a pool, or mapped by hand, has no context.
    return context != nullptr ? describe(context) : context_of_stream(nullptr);
}

void set_current_device(int ordinal) {
    check(driver().context_set(primary_context(find_device(ordinal).ordinal)),
          "set the thread's device");
}

ContextScope::ContextScope(cu::Context context) : api_(driver()) {
    if (current_context() != context) {
        check(api_.context_push(context), "make the context current");
        pushed_ = true;
    }
}

ContextScope::~ContextScope() {
    if (pushed_) {
        cu::Context popped = nullptr;
        api_.context_pop(&popped);
    }
}

RelaxedCapture::RelaxedCapture() : api_(driver()) {
    check(api_.exchange_capture_mode(&mode_), "set the thread's capture mode");
}

RelaxedCapture::~RelaxedCapture() {
    api_.exchange_capture_mode(&mode_);
}

} // namespace kiln
