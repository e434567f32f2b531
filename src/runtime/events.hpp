// Ordering work across streams. A user's stream may be destroyed as soon as a call returns, so all
// that can be kept of it is an event that was recorded during the call.
#pragma once

#include "runtime/deferred_unload.hpp"
#include "runtime/place.hpp"

#include <span>

namespace kiln {

class Event {
public:
    explicit Event(const Context& context, unsigned flags = cu::event_disable_timing);

    cu::Event handle() const;

private:
    struct Created;

    DeferredUnload owner_;
    Created* created_;
};

/// The last point of interest on each of some streams of one context. Not thread-safe.
class StreamMarks {
public:
    explicit StreamMarks(const Context& context) : context_(context) {}

    bool has(const Place& place) const;

    /// Does what could fail in mark(), so that it can be done before the work that is marked.
    void reserve(const Place& place);
    /// Marks all that has been put on the stream so far, or else waits for it. False if the driver
    /// did neither.
    bool mark(const Place& place) noexcept;

    /// Makes later work on the stream wait for the marks of all other streams.
    void order_before(const Place& place) const;
    /// Makes the host wait for every mark, and forgets them.
    void wait();
    void forget();
    /// Forgets the marks that their streams have reached, and says whether that was all of them.
    bool forget_reached();

private:
    struct Mark {
        std::uint64_t stream_id; // 0 if the event is spare
        Event event;
    };

    Mark* slot_for(std::uint64_t stream_id);

    Context context_;
    std::vector<Mark> marks_;
};

/// A stream of our own, for copies that must not join a capture or queue behind the user's work.
/// Its context is current while it lives.
class SideStream {
public:
    explicit SideStream(const Context& context);
    SideStream(const SideStream&) = delete;
    SideStream& operator=(const SideStream&) = delete;
    ~SideStream();

    cu::Stream handle() const { return stream_; }

    void write(cu::Address to, std::string_view bytes);
    void copy(cu::Address to, cu::Address from, std::size_t size);
    void fill(cu::Address to, std::size_t size, std::uint8_t byte);
    /// These three wait for the stream.
    std::string read(cu::Address from, std::size_t size);
    void read(cu::Address from, std::span<char> bytes);
    void finish();

private:
    const Driver& api_;
    ContextScope scope_;
    RelaxedCapture relaxed_;
    cu::Stream stream_ = nullptr;
};

} // namespace kiln
