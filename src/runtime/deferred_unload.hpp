// Driver objects are not destroyed when their owner goes. Unloading waits for running kernels, and
// an owner may go in a finalizer, in a driver callback where no CUDA call is allowed, or at exit.
#pragma once

#include "toolkit/driver.hpp"

#include <memory>

namespace kiln {

/// A driver object, which the next unload_deferred() destroys once its owner has gone.
struct DriverObject {
    virtual ~DriverObject() = default;
    virtual void destroy(const Driver& api) = 0;

    DriverObject* next = nullptr;
    bool is_quick = false; // destroying it does not wait for running kernels
};

/// Takes no lock, allocates nothing and does not call the driver.
struct UnloadLater {
    void operator()(DriverObject* object) const noexcept;
};

using DeferredUnload = std::unique_ptr<DriverObject, UnloadLater>;

void unload_deferred();

/// Destroys only the quick ones. Call it before making another, so that they cannot pile up.
void destroy_deferred_quick();

/// The same before a load, which may be in the middle of a capture. Under compute-sanitizer an
/// unload would invalidate that capture whatever its mode, so there this does nothing.
void unload_deferred_before_load();

} // namespace kiln
