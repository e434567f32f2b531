#include "runtime/constants/module_copy.hpp"

#include "runtime/capture.hpp"

#include <cstring>
#include <thread>
#include <utility>

namespace kiln {
namespace {

// Changed 32-bit words, which one driver call writes in about half the time of one memcpy.
class WordBatch {
public:
    /// Adds the words in which `now` differs from `before`, unless they do not suit or fit.
    bool add(cu::Address address, std::string_view before, std::string_view now) {
        if (address % 4 != 0 || now.size() % 4 != 0) {
            return false;
        }
        unsigned count = count_;
        for (std::size_t at = 0; at < now.size(); at += 4) {
            if (std::memcmp(&before[at], &now[at], 4) == 0) {
                continue;
            }
            if (count == words_.size()) {
                return false;
            }
            words_[count] = {cu::write_value_32, address + at, 0, {}};
            std::memcpy(&words_[count++].value, &now[at], 4);
        }
        count_ = count;
        return true;
    }

    void write(const Place& place) {
        if (count_ == 0) {
            return;
        }
        cu::Result result = place.api.stream_write_words(place.stream, count_, words_.data(), 0);
        if (result == cu::not_supported) {
            result = cu::success;
            for (unsigned i = 0; i < count_ && result == cu::success; ++i) {
                result =
                    place.api.write_async(words_[i].address, &words_[i].value, 4, place.stream);
            }
        }
        check(result, "upload specialization constants");
    }

private:
    std::array<cu::WordWrite, 16> words_;
    unsigned count_ = 0;
};

} // namespace

ModuleCopy::ModuleCopy(std::shared_ptr<const Library> library, const Context& context,
                       const Target& target, const SpecLayout& layout)
    : library_(std::move(library)), context_(context), readers_(context), writer_(context) {
    for (std::size_t i = 0; i < target.specs.size(); ++i) {
        if (const SpecConstant& spec = target.specs[i]; is_live(spec)) {
            const ContextScope scope(context);
            const RelaxedCapture relaxed;
            slots_.push_back({library_->address(spec.symbol, JITKILN_SPACE_CONSTANT) + spec.offset,
                              layout.offset(i), spec.size});
        }
    }
    use_ = slots_.empty() ? Use::frozen : Use::fresh;
}

ModuleCopy::~ModuleCopy() {
    const std::lock_guard lock(mutex_);
}

void ModuleCopy::make_ordered() {
    const std::lock_guard lock(mutex_);
    if (use_ != Use::ordered && !slots_.empty()) {
        untracked_ = use_ != Use::fresh;
        use_ = Use::ordered;
    }
}

bool ModuleCopy::is_idle() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    return lock.owns_lock() && !untracked_ && readers_.forget_reached() && writer_.forget_reached();
}

bool ModuleCopy::serve(const Claim& claim) {
    switch (use_) {
    case Use::owned:
        if (is_owned_by(claim.place) && !claim.lasting) [[likely]] {
            if (!holds(claim.values)) {
                upload_in_order(claim.place, claim.values);
            }
        } else if (settled_ && (shares_ || claim.lasting) && holds(claim.values)) {
            use_ = Use::frozen;
            owner_ = 0;
        } else {
            return false;
        }
        break;
    case Use::frozen:
        if (!holds(claim.values)) {
            return false;
        }
        break;
    case Use::fresh:
        upload_now(claim.values);
        use_ = claim.lasting ? Use::frozen : Use::owned;
        owner_ = claim.lasting ? 0 : claim.place.stream_id;
        break;
    case Use::ordered:
        order(claim);
        break;
    }
    return true;
}

bool ModuleCopy::holds(const SpecValues& values) {
    if (values_.serial == values.serial) [[likely]] {
        return true;
    }
    for (const Slot& slot : slots_) {
        if (values_.bytes.empty() ||
            std::memcmp(&values_.bytes[slot.offset], &values.bytes[slot.offset], slot.size) != 0) {
            return false;
        }
    }
    values_.serial = values.serial;
    return true;
}

void ModuleCopy::upload_now(const SpecValues& values) {
    values_ = {};
    SideStream stream(context_);
    for (const Slot& slot : slots_) {
        stream.write(slot.address, std::string_view(values.bytes).substr(slot.offset, slot.size));
    }
    stream.finish();
    values_ = values;
}

// The driver has read pageable memory by the time that an asynchronous copy from it returns. It
// does not promise that, so a GPU test watches it.
void ModuleCopy::upload_in_order(const Place& place, const SpecValues& values) {
    // Should this fail halfway, the values stay unknown and the next upload writes them all.
    SpecValues before = std::exchange(values_, {});
    settled_ = false;
    WordBatch batch;
    for (const Slot& slot : slots_) {
        const std::string_view now = std::string_view(values.bytes).substr(slot.offset, slot.size);
        if (!before.bytes.empty()) {
            const std::string_view old =
                std::string_view(before.bytes).substr(slot.offset, slot.size);
            if (old == now || batch.add(slot.address, old, now)) {
                continue;
            }
        }
        check(place.api.write_async(slot.address, now.data(), now.size(), place.stream),
              "upload specialization constants");
    }
    batch.write(place);
    before = values; // reuses its buffer
    values_ = std::move(before);
}

void ModuleCopy::order(const Claim& claim) {
    const Place& place = claim.place;
    const bool changes = !holds(claim.values);
    if (changes) {
        wait_until_released();
    }
    if (untracked_ && is_owned_by(place) && !claim.lasting) {
        readers_.reserve(place);
        writer_.reserve(place);
        untracked_ = !(readers_.mark(place) && writer_.mark(place));
    }
    owner_ = 0;
    if (changes || !settled_) {
        wait_for_untracked(place);
    }
    if (claim.lasting) {
        // A graph cannot wait for an event from outside its capture, so the host does.
        writer_.wait();
        if (changes) {
            readers_.wait();
            upload_now(claim.values);
        }
        return;
    }
    readers_.reserve(place);
    if (changes || !readers_.has(place)) {
        writer_.order_before(place);
    }
    if (changes) {
        writer_.reserve(place);
        readers_.order_before(place);
        untracked_ = true;
        upload_in_order(place, claim.values);
        // The mark of this upload comes after all the others, so it stands for them.
        readers_.forget();
        writer_.forget();
        untracked_ = !writer_.mark(place);
    }
}

void ModuleCopy::wait_until_released() const {
    // The driver tells of a graph's end from a thread of its own, a moment after it is destroyed.
    for (int waited_ms = 0; is_held(); ++waited_ms) {
        if (handed_out_ || waited_ms == 200) {
            fail(JITKILN_ERROR_CONFLICT,
                 "the specialization values cannot change while {} uses them: the module has "
                 "writable variables or handed-out addresses, so it keeps one copy of its code. "
                 "Load the binary again for other values",
                 handed_out_ ? "a raw kernel handle" : "a captured graph");
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

// Launches from before the copy became ordered left no event, and their streams may be gone.
void ModuleCopy::wait_for_untracked(const Place& place) {
    if (untracked_ && place.capturing) {
        fail(JITKILN_ERROR_CONFLICT,
             "the module was launched before its addresses were handed out or a write to it was "
             "captured, and a capture cannot wait for those launches; launch it once with these "
             "specialization values before the capture");
    }
    if (untracked_) {
        const ContextScope scope(context_);
        const RelaxedCapture relaxed;
        check(driver().context_synchronize(), "wait for launches with other specialization values");
        untracked_ = false;
    }
}

void ModuleCopy::hold_for_graph(const Place& place) {
    struct Hold {
        explicit Hold(std::shared_ptr<ModuleCopy> held) : copy(std::move(held)) { ++copy->graphs_; }
        ~Hold() { --copy->graphs_; }
        std::shared_ptr<ModuleCopy> copy;
    };
    if (const Capture capture(place); last_capture_ != capture.id()) {
        capture.keep(std::make_shared<Hold>(shared_from_this()));
        last_capture_ = capture.id();
    }
}

} // namespace kiln
