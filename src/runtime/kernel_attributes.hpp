// The attributes of a module's kernel, which all its handles, contexts and copies share.
#pragma once

#include "runtime/loaded_kernel.hpp"

#include <mutex>

namespace kiln {

/// Thread-safe. Its lock is the last in the order: kernel handle, module, copy, attributes.
class KernelAttributes {
public:
    /// Gives a newly loaded kernel the attributes that were set on its device, now and from now on.
    void attach(const std::shared_ptr<LoadedKernel>& loaded);

    /// Nothing if the driver lacks the attribute.
    std::optional<int> find_attribute(const LoadedKernel& loaded, jitkiln_attribute which);
    int attribute(const LoadedKernel& loaded, jitkiln_attribute which);
    void set_attribute(LoadedKernel& loaded, jitkiln_attribute which, int value);
    void set_cache_preference(LoadedKernel& loaded, jitkiln_cache_preference preference);

    void opt_in(LoadedKernel& loaded, std::uint32_t bytes);

private:
    struct OnDevice {
        std::map<jitkiln_attribute, int> fixed; // as read from the module's own code
        std::map<jitkiln_attribute, int> set;
        std::optional<jitkiln_cache_preference> preference;
        bool opted_in = false;
        std::vector<std::weak_ptr<LoadedKernel>> kernels;
    };

    OnDevice& on_device(const LoadedKernel& loaded) {
        return devices_[loaded.context.device->ordinal];
    }
    template <class Change>
    void change_all(LoadedKernel& first, Change change);

    std::mutex mutex_;
    std::map<int, OnDevice> devices_;
};

/// Opts in to more shared memory if `bytes` needs that. Throws if it is too much.
inline void allow_shared(LoadedKernel& loaded, std::uint32_t bytes) {
    if (bytes > loaded.shared_allowed.load(std::memory_order_acquire)) [[unlikely]] {
        loaded.attributes.opt_in(loaded, bytes);
    }
}

/// Null past the last attribute that has a name.
const char* attribute_name(jitkiln_attribute which);

} // namespace kiln
