// A kernel of a module, with the attributes that all its handles, contexts and copies share.
#pragma once

#include "runtime/context.hpp"
#include "runtime/library.hpp"

#include <mutex>

namespace kiln {

/// A kernel of one library in one context, with all that a launch checks against.
struct Binding {
    Binding(std::shared_ptr<const Library> code, const Context& where, const Target& target,
            std::size_t index);

    /// The most dynamic shared memory that the device can give it.
    std::uint32_t shared_ceiling() const {
        return context.device->max_shared_per_block -
               std::min(static_shared, context.device->max_shared_per_block);
    }

    // What a plain launch reads lies together.
    cu::Function function = nullptr;
    /// For each parameter, a type that it is known to accept: the one that was last passed.
    std::vector<std::atomic<jitkiln_type>> passed_types;
    std::atomic<std::uint32_t> shared_allowed{0};        // without asking the driver for more
    std::array<std::atomic<std::uint32_t>, 3> cluster{}; // that the kernel requires
    std::array<std::uint32_t, 3> max_grid;
    std::array<std::uint32_t, 3> max_block;
    std::uint32_t max_threads = 0;

    std::shared_ptr<const Library> library;
    KernelInfo info;
    Context context;
    cu::Kernel kernel = nullptr;
    std::uint32_t static_shared = 0;
    std::uint32_t program_shared = 0;           // JITKILN_MAX_SHARED_BYTES
    std::atomic<std::uint32_t> shared_limit{0}; // the user's limit, else the ceiling
    std::atomic<std::uint64_t> best_block{0};   // the last answer: shared bytes << 32 | block size
};

/// Thread-safe. Its lock is the last in the order: kernel handle, module, copy, entry.
class Entry {
public:
    /// Gives a new binding the attributes that were set on its device, now and from now on.
    void attach(const std::shared_ptr<Binding>& binding);

    /// Nothing if the driver lacks the attribute.
    std::optional<int> find_attribute(const Binding& binding, jitkiln_attribute which);
    int attribute(const Binding& binding, jitkiln_attribute which);
    void set_attribute(Binding& binding, jitkiln_attribute which, int value);
    void set_cache_preference(Binding& binding, jitkiln_cache_preference preference);

    /// Opts in to more shared memory if `bytes` needs that. Throws if it is too much.
    void allow_shared(Binding& binding, std::uint32_t bytes) {
        if (bytes > binding.shared_allowed.load(std::memory_order_acquire)) [[unlikely]] {
            opt_in(binding, bytes);
        }
    }

private:
    struct OnDevice {
        std::map<jitkiln_attribute, int> fixed; // as read from the module's own code
        std::map<jitkiln_attribute, int> set;
        std::optional<jitkiln_cache_preference> preference;
        bool opted_in = false;
        std::vector<std::weak_ptr<Binding>> bindings;
    };

    void opt_in(Binding& binding, std::uint32_t bytes);
    OnDevice& on_device(const Binding& binding) {
        return devices_[binding.context.device->ordinal];
    }
    template <class Change>
    void change_all(Binding& first, Change change);

    std::mutex mutex_;
    std::map<int, OnDevice> devices_;
};

/// Null past the last attribute that has a name.
const char* attribute_name(jitkiln_attribute which);

} // namespace kiln
