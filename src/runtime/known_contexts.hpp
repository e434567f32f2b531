// Whether a context still exists. The driver must not be given the handle of a destroyed context,
// not even to ask that, so each context is noted while it is known to be there.
#pragma once

#include "runtime/context.hpp"

namespace kiln {

/// The context that holds the memory, variables and code which `context` uses. That is itself, but
/// for a green context, which has an id and streams of its own and all else from its primary
/// context. The owner is known from here on.
Context owner_of(const Context& context);

/// Those of the device, or a green context's share of them.
std::uint32_t multiprocessors_of(const Context& context);

/// Whether the owner with that id has been destroyed, or its device reset.
bool is_gone(std::uint64_t owner_id);

/// A stamp is what callers keep with an address or a stream: the id of its owner in the low bits.
/// Above those, a stream's has a hint that Place reads.
inline constexpr unsigned stamp_owner_bits = 26;

inline std::uint64_t owner_in(std::uint64_t stamp) {
    return stamp & ((std::uint64_t{1} << stamp_owner_bits) - 1);
}

std::uint64_t stamp_of(const Context& context);

/// The device of the stamp's owner. Throws if that is gone; `what` is the subject of the message.
const Device& check_stamp(std::uint64_t stamp, std::string_view what);

namespace detail {
/// Primary contexts that jitkiln retains, whose handles stay valid, by their last id.
extern std::array<std::atomic<cu::Context>, 16> stamped_primaries;
} // namespace detail

/// A way to tell, with one cheap call and no lock, that check_stamp() would pass. It works for a
/// primary context and for the current one.
inline bool is_surely_alive(const Driver& api, std::uint64_t stamp) {
    const auto& primaries = detail::stamped_primaries;
    cu::Context primary = primaries[stamp % primaries.size()].load(std::memory_order_relaxed);
    unsigned long long id = 0;
    return (api.context_id(primary, &id) == cu::success && id == owner_in(stamp)) ||
           (api.context_id(nullptr, &id) == cu::success && id == owner_in(stamp));
}

} // namespace kiln
