// One load of a module's code in one context, with the specialization values that it holds.
//
// A __constant__ is shared by every launch of the library that it is in, so values can be
// overwritten only in stream order after all that may read them. Recording an event for each launch
// would cost 5% of the launch; a copy for each stream costs nothing.
#pragma once

#include "runtime/constants/launch_lock.hpp"
#include "runtime/constants/spec_values.hpp"
#include "runtime/events.hpp"
#include "runtime/loaded_kernel.hpp"

namespace kiln {

class ModuleCopy;

/// What a launch needs of a copy.
struct Claim {
    const Place& place;
    const SpecValues& values;
    bool lasting; // the values must stay after the call, as for a graph or a raw handle
};

/// While it lives, the copy holds the claimed values, and work that is put on the stream sees them.
class Lease {
public:
    Lease() = default;
    /// Locks the copy.
    explicit Lease(ModuleCopy& copy);

    explicit operator bool() const { return copy_ != nullptr; }
    ModuleCopy& copy() const { return *copy_; }

    /// Call it after putting a kernel on the stream.
    void launched(const Place& place) const;

private:
    struct Unlock {
        void operator()(ModuleCopy* copy) const;
    };

    std::unique_ptr<ModuleCopy, Unlock> copy_;
};

class ModuleCopy : public std::enable_shared_from_this<ModuleCopy> {
public:
    enum class Use {
        fresh,   // nothing has been uploaded or launched
        owned,   // by one stream, which overwrites the values in its own order
        frozen,  // the values never change again, so any stream or graph can use them
        ordered, // any stream can change the values, after events from all that read them
    };

    ModuleCopy(std::shared_ptr<const Library> library, const Context& context, const Target& target,
               const SpecLayout& layout);
    /// Waits for a lease, so that whoever holds one needs no reference.
    ~ModuleCopy();

    const std::shared_ptr<const Library>& library() const { return library_; }
    const Context& context() const { return context_; }
    Use use() const { return use_; }
    bool is_owned_by(const Place& place) const { return owner_ == place.stream_id; }
    /// Whether a graph or a raw handle depends on the values.
    bool is_held() const { return graphs_ > 0 || handed_out_; }

    /// Lets a second stream with the same values freeze the copy, and not load one of its own.
    void offer_sharing() { shares_ = true; }
    void make_ordered();

    /// An ordered copy that is lent serves only that stream, until it is lent to another.
    void lend_to(const Place& place) { borrower_ = place.stream_id; }
    bool is_lent_to(const Place& place) const { return borrower_ == place.stream_id; }
    /// Whether all work on an ordered copy has ended. It does not wait.
    bool is_idle();

    /// Empty if this copy cannot serve the claim. An ordered one that is not lent to another
    /// stream serves it or throws.
    Lease try_lease(const Claim& claim) {
        if (borrower_ != 0 && !is_lent_to(claim.place)) {
            return {};
        }
        Lease lease(*this);
        const bool is_ready =
            values_.serial == claim.values.serial && !claim.lasting && is_open_to(claim.place);
        return is_ready || serve(claim) ? std::move(lease) : Lease();
    }

    /// For a launch that is not captured. Empty unless the values with that serial are in place.
    Lease lease_as_it_is(const Place& place, std::uint64_t serial) {
        if (!is_open_to(place)) {
            return {}; // and does not wait for another stream's launch
        }
        Lease lease(*this);
        return values_.serial == serial && is_open_to(place) ? std::move(lease) : Lease();
    }

    /// Keeps the code loaded, and the values as they are, while the graph being captured lives.
    void hold_for_graph(const Place& place);
    /// The same for good, given that the caller keeps the copy.
    void hold_for_handle() { handed_out_ = true; }

    /// Calls `make` on first use. The caller holds the module's lock.
    template <class Make>
    const std::shared_ptr<LoadedKernel>& kernel(std::size_t index, Make make) {
        std::shared_ptr<LoadedKernel>& known = kernels_[index];
        return known ? known : known = make();
    }

private:
    friend class Lease;

    struct Slot {
        cu::Address address;
        std::uint32_t offset; // in SpecValues::bytes
        std::uint32_t size;
    };

    [[gnu::always_inline]] bool is_open_to(const Place& place) const {
        const Use use = use_;
        return (use == Use::owned && is_owned_by(place)) || use == Use::frozen;
    }
    bool serve(const Claim& claim);
    bool holds(const SpecValues& values);
    void upload_now(const SpecValues& values);
    void upload_in_order(const Place& place, const SpecValues& values);
    void order(const Claim& claim);
    void wait_until_released() const;
    void wait_for_untracked(const Place& place);

    std::shared_ptr<const Library> library_;
    Context context_;
    std::vector<Slot> slots_;
    std::map<std::size_t, std::shared_ptr<LoadedKernel>> kernels_;
    bool shares_ = false;
    std::atomic<std::uint32_t> graphs_{0};
    std::atomic<bool> handed_out_{false};
    std::atomic<std::uint64_t> last_capture_{0};

    LaunchLock mutex_;
    std::atomic<Use> use_;
    std::atomic<std::uint64_t> owner_{0};
    std::atomic<std::uint64_t> borrower_{0};
    SpecValues values_;      // no bytes if they are not known
    bool settled_ = true;    // no upload has been left to a stream
    bool untracked_ = false; // an ordered copy has work on it that no mark covers
    StreamMarks readers_;
    StreamMarks writer_;
};

inline Lease::Lease(ModuleCopy& copy) : copy_(&copy) {
    copy.mutex_.lock();
}

inline void Lease::Unlock::operator()(ModuleCopy* copy) const {
    copy->mutex_.unlock();
}

inline void Lease::launched(const Place& place) const {
    if (copy_->use_ == ModuleCopy::Use::ordered && !place.capturing &&
        !copy_->readers_.mark(place)) {
        copy_->untracked_ = true;
    }
}

} // namespace kiln
