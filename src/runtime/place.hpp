#pragma once

#include "runtime/known_contexts.hpp"

namespace kiln {

/// Where work on a stream goes. Every launch makes one, so it asks the driver as little as it can,
/// takes no lock and allocates nothing. While it lives, the stream can be used on this thread.
class Place {
public:
    /// With the stream's stamp, this throws and does not touch a stream that is gone.
    [[gnu::always_inline]] explicit Place(void* handle, std::uint64_t stamp = 0)
        : api(driver()), stream(static_cast<cu::Stream>(handle)) {
        if (stamp != 0 && !is_surely_alive(api, stamp)) [[unlikely]] {
            check_stamp(stamp, "the stream");
        }
        if (is_default_stream(stream)) {
            enter_default();
        } else if (!ask_if_capturing()) [[likely]] {
            const std::uint64_t hinted = stamp ^ mask_of(stream);
            if (stamp != 0 && slot_of(hinted >> stamp_owner_bits).load(relaxed) == hinted) {
                stream_id = hinted >> stamp_owner_bits;
                owner_id = owner_in(hinted);
                return;
            }
            ask_for_id();
        }
        const std::uint64_t pair = slot_of(stream_id).load(relaxed);
        owner_id = owner_in(pair);
        if (capturing || pair >> stamp_owner_bits != stream_id) [[unlikely]] {
            find_owner(pair);
        }
    }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() {
        if (is_green_and_blocking_) [[unlikely]] {
            mark_green_work();
        }
    }

    /// The stream's own, which may be green.
    Context context() const { return context_of_stream(stream); }
    std::uint64_t stamp() const;
    /// Those that work on the stream can use.
    std::uint32_t multiprocessors(const Device& device) const;

    bool is_green() const { return is_green_; }
    /// Says that this was made only to check a launch, so that the stream is left alone.
    void expect_no_work() { is_green_and_blocking_ = false; }

    const Driver& api;
    cu::Stream stream;
    std::uint64_t owner_id = 0;
    std::uint64_t stream_id = 0; // unique in the process; 0 in a capture, where it is not known
    bool capturing = false;

private:
    static constexpr std::memory_order relaxed = std::memory_order_relaxed;

    bool ask_if_capturing() {
        int status = cu::capture_none;
        check(api.stream_is_capturing(stream, &status), "use the stream");
        return capturing = status != cu::capture_none;
    }
    // Asking a capturing stream for its id invalidates the capture.
    void ask_for_id() {
        unsigned long long id = 0;
        check(api.stream_id(stream, &id), "use the stream");
        stream_id = 2 * id + 1;
    }
    void enter_default();
    void find_owner(std::uint64_t remembered);
    void mark_green_work() const noexcept;

    // A stream never changes its context and its id is never reused, so remembering the pair saves
    // each launch two driver calls. A pair is packed in one word, which needs no lock.
    static std::array<std::atomic<std::uint64_t>, 512> known_streams;
    static std::atomic<std::uint64_t>& slot_of(std::uint64_t id) {
        return known_streams[id % known_streams.size()];
    }

    // A stream's stamp is its pair, which saves the call that checking the stamp costs. The id in
    // it is mixed with the handle, so that a stamp which comes with another stream matches nothing.
    static std::uint64_t mask_of(cu::Stream handle) {
        const std::uint64_t mixed = reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15U;
        return mixed - owner_in(mixed);
    }

    bool is_green_ = false;
    bool is_green_and_blocking_ = false;
    std::optional<ContextScope> scope_;
};

} // namespace kiln
