#pragma once

#include "runtime/site.hpp"
#include "runtime/variants.hpp"

#include <deque>

namespace kiln {

/// A kernel in one copy.
struct Route {
    std::shared_ptr<Copy> copy;
    std::shared_ptr<Binding> binding;
};

/// A binary that is loaded, in every context that uses it. Thread-safe. Kernels and symbols are
/// given by their index in target(), which is the one that was loaded first.
class Module {
public:
    /// Builds the program for a device of that compute capability.
    using Builder = std::function<BinaryPtr(std::uint32_t capability)>;

    /// Loads the target for the current device. With a builder, other devices get targets from it.
    explicit Module(const BinaryPtr& binary, Builder builder = {});

    const TargetRef& target() const { return target_; }
    const SpecLayout& layout() const { return layout_; }
    Log& log() const { return target_.binary->compiler()->log(); }
    Entry& entry(std::size_t kernel) { return kernels_[kernel].entry; }

    /// The kernel in the context's first copy. Once it exists, this takes no lock.
    const Route& route(std::size_t kernel, const Place& place) {
        for (const KnownRoute* known = kernels_[kernel].newest.load(std::memory_order_acquire);
             known != nullptr; known = known->next) {
            if (known->context_id.load(std::memory_order_acquire) == place.context_id) [[likely]] {
                return known->route;
            }
        }
        return route(kernel, place.context());
    }
    const Route& route(std::size_t kernel, const Context& context);

    /// Leases a copy of the module's own code, or of a variant whose job has succeeded.
    std::pair<Route, Lease> lease(std::size_t kernel, const Claim& claim, FoldedVariant* variant);
    /// Loads the variant in the context, and gives the kernel's limits there.
    std::shared_ptr<Binding> load(std::size_t kernel, const Context& context,
                                  FoldedVariant& variant);
    bool is_loaded(const FoldedVariant& variant, const Context& context);
    void keep_for_good(const std::shared_ptr<Copy>& copy);

    /// Why those constants cannot be folded now, or null. It lives as long as the module.
    const char* fold_obstacle(std::span<const std::size_t> specs);
    /// The same, unless at least one of the constants can be folded.
    const char* obstacle_to_any_fold();

    /// True the first time, so that a module which can start no variant says so only once.
    bool is_first_refusal() { return !has_refused_.exchange(true); }

    /// Runs `use` on the context's variants, under the module's lock.
    std::shared_ptr<FoldedVariant>
    with_variants(const Context& context,
                  const std::function<std::shared_ptr<FoldedVariant>(Variants&)>& use);

    /// Runs `use` on the context's site, under the module's lock.
    void with_site(const Context& context, const std::function<void(Site&)>& use);

    /// Keeps the module to one copy of its code from here on, because the user can now reach its
    /// variables unseen. `cause` completes "cannot ...".
    void pin(std::string_view cause);
    /// The library for the current device. It pins the module.
    cu::Library hand_out_library();

    /// Runs `write` on every site, and keeps `remembered` for the sites that come later.
    void write_everywhere(std::size_t symbol, ConstantWrite remembered,
                          const std::function<void(Site&)>& write);

private:
    /// Readers walk these with no lock, so none is ever freed. One whose context has been destroyed
    /// has no reader, and is used again.
    struct KnownRoute {
        std::atomic<std::uint64_t> context_id{0};
        Route route;
        Context context; // of that id; a green one has the route of its primary context
        KnownRoute* next = nullptr;
    };
    struct Kernel {
        Entry entry;
        std::atomic<KnownRoute*> newest{nullptr};
    };
    /// A target that has been handed to the driver.
    struct Loaded {
        TargetRef target;
        std::shared_ptr<const Library> library;
        Variants variants;
    };

    std::unique_lock<std::mutex> lock_for(const Context& context);
    Loaded& loaded(const TargetRef& target, const Device& device);
    Site& site(const Context& context);
    CopySet& copies(Site& site, FoldedVariant* variant);
    std::shared_ptr<Binding> bind(std::size_t kernel, const CopySet& copies, Copy& copy);
    const char* state_obstacle() const;

    const TargetRef target_;
    const SpecLayout layout_;
    const Builder builder_;
    std::vector<Kernel> kernels_;
    std::atomic<bool> has_refused_{false};

    std::mutex mutex_;
    std::deque<Loaded> loaded_;
    std::map<int, Loaded*> by_device_;
    std::map<std::uint64_t, Site> sites_; // by the id of a context that is not green
    std::deque<KnownRoute> routes_;
    std::map<std::size_t, ConstantWrites> everywhere_;
    std::set<std::string> obstacles_;
    bool pinned_ = false;
};

} // namespace kiln
