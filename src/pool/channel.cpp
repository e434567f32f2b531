#include "pool/channel.hpp"

#include "base/error.hpp"
#include "base/serial.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace kiln {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

bool may_retry() {
    return errno == EAGAIN || errno == EINTR;
}

bool send_bytes(int socket, std::string_view bytes, const AwaitSocket& await) {
    for (;;) {
        const ssize_t sent = send(socket, bytes.data(), std::min(bytes.size(), piece_bytes),
                                  MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && !may_retry()) {
            return false;
        }
        bytes.remove_prefix(std::max<ssize_t>(sent, 0));
        if (bytes.empty()) {
            return true;
        }
        if (!await(POLLOUT)) {
            return false;
        }
    }
}

// The buffer grows with what arrives, so a wrong length costs no memory. Large steps save copies.
std::optional<std::string> receive_bytes(int socket, std::size_t size, const AwaitSocket& await) {
    std::string bytes;
    for (std::size_t filled = 0; filled < size;) {
        const std::size_t room = std::min(size, filled + piece_bytes);
        if (room > bytes.capacity()) {
            bytes.reserve(std::min(size, 64 * room));
        }
        bytes.resize(room);
        const ssize_t got =
            recv(socket, bytes.data() + filled, bytes.size() - filled, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && !may_retry())) {
            return std::nullopt;
        }
        filled += std::max<ssize_t>(got, 0);
        if (filled < size && !await(POLLIN)) {
            return std::nullopt;
        }
    }
    return bytes;
}

} // namespace

bool send_message(int socket, std::string_view message, const AwaitSocket& await) {
    return send_bytes(socket, encode(std::uint64_t{message.size()}), await) &&
           send_bytes(socket, message, await);
}

std::optional<std::string> receive_message(int socket, std::uint64_t limit,
                                           const AwaitSocket& await) {
    const auto header = receive_bytes(socket, sizeof(std::uint64_t), await);
    if (!header) {
        return std::nullopt;
    }
    const auto size = decode<std::uint64_t>(*header);
    if (size > limit) {
        fail(JITKILN_ERROR_LIMIT, "a message of {} bytes is longer than the limit of {}", size,
             limit);
    }
    return receive_bytes(socket, size, await);
}

} // namespace kiln
