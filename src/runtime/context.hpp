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

/// The stream's context. For a default stream, the current one, else device 0's primary context.
Context context_of_stream(cu::Stream stream);

/// The current context if it is on that device, else the device's primary context.
Context context_of_device(int ordinal);

/// The context that allocated the memory, else the one for a default stream.
Context context_of_address(cu::Address address);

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
    explicit Place(void* handle);

    Context context() const { return context_of_stream(stream); }

    const Driver& api;
    cu::Stream stream;
    std::uint64_t context_id = 0;
    std::uint64_t stream_id = 0; // unique in the context, and never 0; not known in a capture
    bool capturing = false;

private:
    void identify_stream();

    std::optional<ContextScope> scope_;
};

} // namespace kiln
