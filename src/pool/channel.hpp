// Whole messages over a stream socket: a 64-bit length, then that many bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace kiln {

/// Called whenever the socket is not ready for the poll() `events`, and between the pieces of a
/// long message. It may wait, or throw. False means that the peer is gone.
using AwaitSocket = std::function<bool(short events)>;

/// More than a link of the largest inputs sends.
inline constexpr std::uint64_t largest_message = std::uint64_t{1} << 36U;

/// False if the peer is gone. It never raises SIGPIPE.
bool send_message(int socket, std::string_view message, const AwaitSocket& await);

/// Nothing if the peer is gone. Throws JITKILN_ERROR_LIMIT if it announces more than `limit` bytes.
std::optional<std::string> receive_message(int socket, std::uint64_t limit,
                                           const AwaitSocket& await);

} // namespace kiln
