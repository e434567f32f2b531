// Finding the context that a call works in, and working in it without disturbing the caller's.
#pragma once

#include "toolkit/driver.hpp"

#include <optional>

namespace kiln {

struct Context {
    cu::Context handle = nullptr; // the driver reuses these, as for a device that was reset
    std::uint64_t id = 0;         // and never these
    const Device* device = nullptr;

    bool alive() const;
};

/// NULL and CU_STREAM_LEGACY are 0 and 1, and CU_STREAM_PER_THREAD is 2.
inline bool is_default_stream(cu::Stream stream) {
    return reinterpret_cast<std::uintptr_t>(stream) <= 2;
}

/// The stream's context. For a default stream, the current one, else device 0's primary context.
Context context_of_stream(cu::Stream stream);

/// The current context if it is on that device, else the device's primary context.
Context context_of_device(int ordinal);

/// The context that allocated the memory, else the one for a default stream.
Context context_of_address(cu::Address address);

/// The context that holds the variables and code which `context` uses. That is itself, but for a
/// green context, which has an id and streams of its own and all else from its primary context.
Context owner_of(const Context& context);

/// Makes a context current until the end of the scope.
class ContextScope {
public:
    explicit ContextScope(cu::Context context);
    explicit ContextScope(const Context& context) : ContextScope(context.handle) {}
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope();

private:
    const Driver& api_;
    bool pushed_ = false;
};

/// While any thread captures a graph in the default mode, unloading a library or waiting for an
/// event would invalidate that capture. Within this scope it does not.
class RelaxedCapture {
public:
    RelaxedCapture();
    RelaxedCapture(const RelaxedCapture&) = delete;
    RelaxedCapture& operator=(const RelaxedCapture&) = delete;
    ~RelaxedCapture();

private:
    const Driver& api_;
    int mode_ = cu::capture_mode_relaxed;
};

/// Where work on a stream goes. Every launch makes one, so it asks the driver as little as it can,
/// takes no lock and allocates nothing. While it lives, the stream can be used on this thread.
class Place {
public:
    explicit Place(void* handle) : api(driver()), stream(static_cast<cu::Stream>(handle)) {
        if (is_default_stream(stream)) {
            enter_default();
            return;
        }
        identify_stream();
        const std::uint64_t pair =
            known_streams[stream_id % known_streams.size()].load(std::memory_order_relaxed);
        context_id = pair & ((1U << context_bits) - 1);
        if (capturing || pair >> context_bits != stream_id) [[unlikely]] {
            find_context();
        }
    }

    Context context() const { return context_of_stream(stream); }

    const Driver& api;
    cu::Stream stream;
    std::uint64_t context_id = 0;
    std::uint64_t stream_id = 0; // unique in the process, and never 0; not known in a capture
    bool capturing = false;

private:
    void identify_stream() {
        int status = cu::capture_none;
        check(api.stream_is_capturing(stream, &status), "use the stream");
        capturing = status != cu::capture_none;
        // Asking a capturing stream for its id invalidates the capture.
        if (!capturing) [[likely]] {
            unsigned long long id = 0;
            check(api.stream_id(stream, &id), "use the stream");
            stream_id = id + 1;
        }
    }
    void find_context();
    void enter_default();

    // A stream never changes its context and its id is never reused, so remembering the pair saves
    // each launch two driver calls. A pair is packed in one word, which needs no lock.
    static constexpr unsigned context_bits = 24;
    static std::array<std::atomic<std::uint64_t>, 256> known_streams;

    std::optional<ContextScope> scope_;
};

} // namespace kiln
