#include "runtime/place.hpp"

#include "runtime/legacy_stream.hpp"

namespace kiln {
namespace {

// Set in the pair of a green context's stream, which so misses the short way and comes here.
constexpr std::uint64_t green_bit = std::uint64_t{1} << 63U;

} // namespace

std::array<std::atomic<std::uint64_t>, 512> Place::known_streams{};

void Place::enter_default() {
    cu::Context context = current_context();
    if (context == nullptr) {
        context = primary_context(0);
        scope_.emplace(context);
    }
    if (reinterpret_cast<std::uintptr_t>(stream) <= 1) {
        stream_id = 2 * id_of(context) + 2; // a context has one, and it cannot be captured
    } else if (!ask_if_capturing()) {
        ask_for_id();
    }
}

void Place::find_owner(std::uint64_t remembered) {
    is_green_ = !capturing && (remembered ^ green_bit) >> stamp_owner_bits == stream_id;
    if (!is_green_) {
        const Context own = context();
        owner_id = owner_of(own).id;
        is_green_ = owner_id != own.id;
        if (!capturing && owner_in(owner_id) == owner_id &&
            stream_id < green_bit >> stamp_owner_bits) {
            slot_of(stream_id).store(
                (is_green_ ? green_bit : 0) | stream_id << stamp_owner_bits | owner_id, relaxed);
        }
    }
    is_green_and_blocking_ =
        is_green_ && !capturing && (is_default_stream(stream) || LegacyStream::is_blocking(*this));
}

void Place::mark_green_work() const noexcept {
    LegacyStream::wait_later_for(*this);
}

std::uint64_t Place::stamp() const {
    return stamp_of(context()) | ((stream_id << stamp_owner_bits) ^ mask_of(stream));
}

std::uint32_t Place::multiprocessors(const Device& device) const {
    return is_green_ ? multiprocessors_of(context()) : device.multiprocessors;
}

} // namespace kiln
