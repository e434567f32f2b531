// Driver objects are not destroyed when their owner goes. Unloading waits for running kernels, and
// an owner may go in a finalizer, in a driver callback where no CUDA call is allowed, or at exit.
#pragma once

#include "toolkit/driver.hpp"

#include <memory>

namespace kiln {

/// A driver object, which the next empty_graveyard() destroys once its owner has gone.
struct Mortal {
    virtual ~Mortal() = default;
    virtual void destroy(const Driver& api) = 0;

    Mortal* next = nullptr;
};

/// Takes no lock, allocates nothing and does not call the driver.
struct Bury {
    void operator()(Mortal* mortal) const noexcept;
};

template <class T>
using Buried = std::unique_ptr<T, Bury>;

void empty_graveyard();

/// The same before a load, which may be in the middle of a capture. Under compute-sanitizer an
/// unload would invalidate that capture whatever its mode, so there this does nothing.
void empty_graveyard_before_load();

} // namespace kiln
