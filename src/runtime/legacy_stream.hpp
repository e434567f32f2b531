#pragma once

#include "runtime/place.hpp"

namespace kiln {

/// Where a copy goes that names no stream: the legacy default stream of the context that owns the
/// memory, which is current while this lives.
///
/// Green contexts share that memory, but the driver orders none of their streams with this one. So
/// it also waits for what their default streams and jitkiln's blocking ones were given through
/// jitkiln, and for all on the default stream of a green context that is current.
class LegacyStream {
public:
    explicit LegacyStream(const Context& context);

    const Place& place() const { return place_; }
    /// Makes the host wait.
    cu::Result finish() const { return place_.api.stream_synchronize(nullptr); }

    /// Makes later ones wait for what is on that stream of a green context now.
    static void wait_later_for(const Place& green) noexcept;
    /// The driver makes every stream of a green context non-blocking. So the ids of those that were
    /// asked of jitkiln as blocking are kept, until they are destroyed.
    static void note_blocking(cu::Stream green, std::uint64_t id);
    static bool is_blocking(const Place& green);
    static void forget(cu::Stream stream);
    /// Waits for all such work, and lets go of its events.
    static void trim();

private:
    ContextScope scope_;
    Place place_;
};

} // namespace kiln
