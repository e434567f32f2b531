#include "runtime/context.hpp"

namespace kiln {
namespace {

bool is_legacy(cu::Stream stream) {
    return reinterpret_cast<std::uintptr_t>(stream) <= 1;
}

cu::Context current_context(const Driver& api) {
    cu::Context context = nullptr;
    check(api.context_current(&context), "find the current context");
    return context;
}

std::uint64_t id_of(const Driver& api, cu::Context context) {
    unsigned long long id = 0;
    check(api.context_id(context, &id), "use the context");
    return id;
}

// It stays retained, because memory and streams that were made in it outlive every handle of ours.
// A reset of the device deactivates it whoever holds it, and retaining it again revives it.
cu::Context primary_context(const Driver& api, int ordinal) {
    static auto* const retained = new std::atomic<cu::Context>[api.devices.size()]();
    cu::Context context = retained[ordinal].load(std::memory_order_acquire);
    unsigned long long id = 0;
    if (context == nullptr || api.context_id(context, &id) != cu::success) {
        check(api.primary_retain(&context, ordinal), "start the device's primary context");
        retained[ordinal].store(context, std::memory_order_release);
    }
    return context;
}

Context describe(cu::Context handle) {
    const std::uint64_t id = id_of(driver(), handle);
    const ContextScope scope(handle);
    return {handle, id, &find_device(JITKILN_CURRENT_DEVICE)};
}

cu::Context handle_of_stream(const Driver& api, cu::Stream stream) {
    cu::Context context = nullptr;
    if (is_default_stream(stream)) {
        context = current_context(api);
        return context != nullptr ? context : primary_context(api, 0);
    }
    check(api.stream_context(stream, &context), "find the stream's context");
    return context;
}

// Null unless something has retained it, as each of its green contexts has.
cu::Context active_primary(const Driver& api, int ordinal) {
    unsigned flags = 0;
    int active = 0;
    cu::Context primary = nullptr;
    check(api.primary_state(ordinal, &flags, &active), "find the primary context");
    if (active != 0) {
        check(api.primary_retain(&primary, ordinal), "find the primary context");
        api.primary_release(ordinal);
    }
    return primary;
}

// Only a stream tells, and asking the legacy one would invalidate a capture on a blocking stream.
bool is_green(const Driver& api, const Context& context) {
    const ContextScope scope(context);
    cu::Stream stream = nullptr;
    void* green = nullptr;
    check(api.stream_create(&stream, cu::stream_non_blocking), "create a stream");
    const cu::Result result = api.stream_green_context(stream, &green);
    api.stream_destroy(stream);
    check(result, "find the kind of the context");
    return green != nullptr;
}

} // namespace

bool Context::alive() const {
    unsigned long long now = 0;
    const cu::Result result = driver().context_id(handle, &now);
    if (result == cu::context_destroyed || result == cu::invalid_context ||
        result == cu::deinitialized) {
        return false;
    }
    check(result, "use the context");
    return now == id;
}

Context context_of_stream(cu::Stream stream) {
    return describe(handle_of_stream(driver(), stream));
}

Context context_of_device(int ordinal) {
    const Driver& api = driver();
    const Device& device = find_device(ordinal);
    cu::Context current = current_context(api);
    const bool suits = current != nullptr && &find_device(JITKILN_CURRENT_DEVICE) == &device;
    return describe(suits ? current : primary_context(api, device.ordinal));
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

Context owner_of(const Context& context) {
    const Driver& api = driver();
    if (api.stream_green_context == nullptr) {
        return context;
    }
    cu::Context primary = active_primary(api, context.device->ordinal);
    if (primary == nullptr || primary == context.handle || !is_green(api, context)) {
        return context;
    }
    return {primary, id_of(api, primary), context.device};
}

ContextScope::ContextScope(cu::Context context) : api_(driver()) {
    if (current_context(api_) != context) {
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

std::array<std::atomic<std::uint64_t>, 256> Place::known_streams{};

void Place::find_context() {
    context_id = id_of(api, handle_of_stream(api, stream));
    if (!capturing && context_id >> context_bits == 0 && stream_id >> (64 - context_bits) == 0) {
        known_streams[stream_id % known_streams.size()].store(
            stream_id << context_bits | context_id, std::memory_order_relaxed);
    }
}

void Place::enter_default() {
    cu::Context context = current_context(api);
    if (context == nullptr) {
        context = primary_context(api, 0);
        scope_.emplace(context);
    }
    context_id = id_of(api, context);
    if (is_legacy(stream)) {
        stream_id = UINT64_MAX - context_id; // a context has one, and it cannot be captured
    } else {
        identify_stream();
    }
}

} // namespace kiln
