#include "runtime/context.hpp"

namespace kiln {
namespace {

// NULL and CU_STREAM_LEGACY are 0 and 1, and CU_STREAM_PER_THREAD is 2.
bool is_legacy(cu::Stream stream) {
    return reinterpret_cast<std::uintptr_t>(stream) <= 1;
}

bool is_default(cu::Stream stream) {
    return reinterpret_cast<std::uintptr_t>(stream) <= 2;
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
    if (is_default(stream)) {
        context = current_context(api);
        return context != nullptr ? context : primary_context(api, 0);
    }
    check(api.stream_context(stream, &context), "find the stream's context");
    return context;
}

// A stream never changes its context and its id is never reused, so remembering the pair saves each
// launch two driver calls. A pair is packed in one word, which needs no lock.
std::uint64_t context_id_of_stream(const Driver& api, cu::Stream stream, std::uint64_t stream_id) {
    static std::array<std::atomic<std::uint64_t>, 256> known{};
    constexpr unsigned context_bits = 24;
    std::atomic<std::uint64_t>& slot = known[stream_id % known.size()];
    if (const std::uint64_t pair = slot.load(std::memory_order_relaxed);
        pair >> context_bits == stream_id) [[likely]] {
        return pair & ((1U << context_bits) - 1);
    }
    const std::uint64_t id = id_of(api, handle_of_stream(api, stream));
    if (id >> context_bits == 0 && stream_id >> (64 - context_bits) == 0) {
        slot.store(stream_id << context_bits | id, std::memory_order_relaxed);
    }
    return id;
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

Place::Place(void* handle) : api(driver()), stream(static_cast<cu::Stream>(handle)) {
    if (!is_default(stream)) {
        identify_stream();
        context_id = capturing ? id_of(api, handle_of_stream(api, stream))
                               : context_id_of_stream(api, stream, stream_id);
        return;
    }
    cu::Context context = current_context(api);
    if (context == nullptr) {
        context = primary_context(api, 0);
        scope_.emplace(context);
    }
    context_id = id_of(api, context);
    if (is_legacy(stream)) {
        stream_id = UINT64_MAX; // a context has one, and it cannot be captured
    } else {
        identify_stream();
    }
}

void Place::identify_stream() {
    int status = cu::capture_none;
    check(api.stream_is_capturing(stream, &status), "use the stream");
    capturing = status != cu::capture_none;
    // Asking a capturing stream for its id invalidates the capture.
    if (!capturing) {
        unsigned long long id = 0;
        check(api.stream_id(stream, &id), "use the stream");
        stream_id = id + 1;
    }
}

} // namespace kiln
