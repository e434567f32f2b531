#include "runtime/legacy_stream.hpp"

#include "runtime/events.hpp"

#include <array>
#include <map>
#include <mutex>

namespace kiln {
namespace {

struct GreenWork {
    std::mutex mutex;
    std::map<std::uint64_t, StreamMarks> by_owner;
    std::map<cu::Stream, std::uint64_t> blocking_ids;
};

GreenWork& green_work() {
    // In static storage, since destroying a stream must not allocate.
    alignas(GreenWork) static std::array<std::byte, sizeof(GreenWork)> storage;
    static auto* const all = new (storage.data()) GreenWork;
    return *all;
}

void forget_gone(GreenWork& work) {
    std::erase_if(work.by_owner, [](const auto& old) { return is_gone(old.first); });
}

Context owner_after_current(const Context& context) {
    const Context owner = owner_of(context);
    cu::Context current = current_context();
    unsigned long long id = 0;
    if (current != nullptr && current != owner.handle &&
        driver().context_id(nullptr, &id) == cu::success) {
        const Place marks_itself_if_green(nullptr);
    }
    return owner;
}

} // namespace

LegacyStream::LegacyStream(const Context& context)
    : scope_(owner_after_current(context)), place_(nullptr) {
    GreenWork& work = green_work();
    const std::lock_guard lock(work.mutex);
    if (const auto marks = work.by_owner.find(place_.owner_id); marks != work.by_owner.end()) {
        marks->second.forget_reached();
        marks->second.order_before(place_);
    }
}

void LegacyStream::wait_later_for(const Place& green) noexcept {
    try {
        GreenWork& work = green_work();
        const std::lock_guard lock(work.mutex);
        if (!work.by_owner.contains(green.owner_id)) {
            forget_gone(work);
            work.by_owner.try_emplace(green.owner_id, owner_of(green.context()));
        }
        StreamMarks& marks = work.by_owner.at(green.owner_id);
        marks.reserve(green);
        marks.mark(green);
    } catch (...) {
        green.api.stream_synchronize(green.stream); // the work is under way, so it cannot fail now
    }
}

void LegacyStream::note_blocking(cu::Stream green, std::uint64_t id) {
    GreenWork& work = green_work();
    const std::lock_guard lock(work.mutex);
    work.blocking_ids[green] = id;
}

bool LegacyStream::is_blocking(const Place& green) {
    GreenWork& work = green_work();
    const std::lock_guard lock(work.mutex);
    const auto found = work.blocking_ids.find(green.stream);
    return found != work.blocking_ids.end() && found->second == green.stream_id;
}

void LegacyStream::forget(cu::Stream stream) {
    GreenWork& work = green_work();
    const std::lock_guard lock(work.mutex);
    work.blocking_ids.erase(stream);
}

void LegacyStream::trim() {
    if (running_driver() == nullptr) {
        return;
    }
    GreenWork& work = green_work();
    const std::lock_guard lock(work.mutex);
    forget_gone(work);
    for (auto& [owner, marks] : work.by_owner) {
        marks.wait();
    }
    work.by_owner.clear();
}

} // namespace kiln
