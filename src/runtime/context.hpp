// Finding the context that a call works in, and working in it without disturbing the caller's.
#pragma once

#include "toolkit/driver.hpp"

#include <optional>

namespace kiln {

struct Context {
    cu::Context handle = nullptr; // the driver reuses these, as for a device that was reset
    std::uint64_t id = 0;         // and never these
    const Device* device = nullptr;
};

/// Null if there is none.
inline cu::Context current_context() {
    cu::Context context = nullptr;
    check(driver().context_current(&context), "find the current context");
    return context;
}

/// The context must exist, or be the current one.
inline std::uint64_t id_of(cu::Context context) {
    unsigned long long id = 0;
    check(driver().context_id(context, &id), "use the context");
    return id;
}

/// It stays retained, because memory and streams that were made in it outlive every handle of ours.
cu::Context primary_context(int ordinal);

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

/// Makes the device's primary context the thread's current one, for good.
void set_current_device(int ordinal);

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

} // namespace kiln
