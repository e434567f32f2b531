#include "runtime/events.hpp"

#include <algorithm>

namespace kiln {

struct Event::Created : DriverObject {
    void destroy(const Driver& api) override {
        // A context that was destroyed took its events with it.
        if (handle != nullptr && !is_gone(context.id)) {
            api.event_destroy(handle);
        }
    }

    Context context;
    cu::Event handle = nullptr;
};

Event::Event(const Context& context, unsigned flags) : created_(new Created) {
    owner_.reset(created_);
    created_->is_quick = true;
    created_->context = context;
    const ContextScope scope(context);
    check(driver().event_create(&created_->handle, flags), "create an event");
}

cu::Event Event::handle() const {
    return created_->handle;
}

bool StreamMarks::has(const Place& place) const {
    return std::any_of(marks_.begin(), marks_.end(),
                       [&](const Mark& mark) { return mark.stream_id == place.stream_id; });
}

StreamMarks::Mark* StreamMarks::slot_for(std::uint64_t stream_id) {
    Mark* spare = nullptr;
    for (Mark& mark : marks_) {
        if (mark.stream_id == stream_id) {
            return &mark;
        }
        spare = mark.stream_id == 0 ? &mark : spare;
    }
    return spare;
}

void StreamMarks::reserve(const Place& place) {
    // Streams come and go, so past this many the marks that have been reached are used again.
    constexpr std::size_t many = 32;
    if (slot_for(place.stream_id) == nullptr && marks_.size() >= many) {
        forget_reached();
    }
    if (slot_for(place.stream_id) == nullptr) {
        marks_.push_back({0, Event(context_)});
    }
}

bool StreamMarks::mark(const Place& place) noexcept {
    Mark* mark = slot_for(place.stream_id);
    if (mark == nullptr ||
        place.api.event_record(mark->event.handle(), place.stream) != cu::success) {
        return place.api.stream_synchronize(place.stream) == cu::success;
    }
    mark->stream_id = place.stream_id;
    return true;
}

void StreamMarks::order_before(const Place& place) const {
    for (const Mark& mark : marks_) {
        if (mark.stream_id != 0 && mark.stream_id != place.stream_id) {
            check(place.api.stream_wait(place.stream, mark.event.handle(), 0), "order two streams");
        }
    }
}

void StreamMarks::wait() {
    for (Mark& mark : marks_) {
        if (mark.stream_id != 0) {
            const RelaxedCapture relaxed;
            check(driver().event_synchronize(mark.event.handle()), "wait for a stream");
            mark.stream_id = 0;
        }
    }
}

void StreamMarks::forget() {
    for (Mark& mark : marks_) {
        mark.stream_id = 0;
    }
}

bool StreamMarks::forget_reached() {
    const RelaxedCapture relaxed;
    bool all = true;
    for (Mark& mark : marks_) {
        const cu::Result result =
            mark.stream_id != 0 ? driver().event_query(mark.event.handle()) : cu::success;
        if (result == cu::success || result == cu::context_destroyed) { // as a green one may be
            mark.stream_id = 0;
        }
        all = all && mark.stream_id == 0;
    }
    return all;
}

SideStream::SideStream(const Context& context) : api_(driver()), scope_(context) {
    check(api_.stream_create(&stream_, cu::stream_non_blocking), "create a stream");
}

SideStream::~SideStream() {
    // After a failure, a copy that is still under way must not land on top of a later one.
    api_.stream_synchronize(stream_);
    api_.stream_destroy(stream_);
}

void SideStream::write(cu::Address to, std::string_view bytes) {
    check(api_.write_async(to, bytes.data(), bytes.size(), stream_), "write device memory");
}

std::string SideStream::read(cu::Address from, std::size_t size) {
    std::string bytes(size, '\0');
    read(from, bytes);
    return bytes;
}

void SideStream::copy(cu::Address to, cu::Address from, std::size_t size) {
    check(size == 0 ? cu::success : api_.copy_async(to, from, size, stream_), "copy device memory");
}

void SideStream::fill(cu::Address to, std::size_t size, std::uint8_t byte) {
    check(size == 0 ? cu::success : api_.fill_8(to, byte, size, stream_), "fill device memory");
}

void SideStream::read(cu::Address from, std::span<char> bytes) {
    check(bytes.empty() ? cu::success : api_.read_async(bytes.data(), from, bytes.size(), stream_),
          "read device memory");
    finish();
}

void SideStream::finish() {
    check(api_.stream_synchronize(stream_), "finish a copy");
}

} // namespace kiln
