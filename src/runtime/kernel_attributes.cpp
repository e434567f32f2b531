#include "runtime/kernel_attributes.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr jitkiln_attribute max_dynamic = JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

constexpr std::array attribute_names = {"max_threads_per_block",
                                        "shared_size_bytes",
                                        "const_size_bytes",
                                        "local_size_bytes",
                                        "num_regs",
                                        "ptx_version",
                                        "binary_version",
                                        "cache_mode_ca",
                                        "max_dynamic_shared_size_bytes",
                                        "preferred_shared_memory_carveout",
                                        "cluster_size_must_be_set",
                                        "required_cluster_width",
                                        "required_cluster_height",
                                        "required_cluster_depth",
                                        "non_portable_cluster_size_allowed",
                                        "cluster_scheduling_policy_preference"};

bool is_fixed(jitkiln_attribute which) {
    return which < max_dynamic || which == JITKILN_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET;
}

std::string describe(const LoadedKernel& loaded, jitkiln_attribute which) {
    const char* name = attribute_name(which);
    return fmt::format("attribute {} of kernel '{}'",
                       name != nullptr ? name : std::to_string(which), loaded.info.name);
}

// Setting it on the CUkernel reaches every context of the device, and outlasts a reset.
void write(LoadedKernel& loaded, jitkiln_attribute which, int value) {
    const cu::Result result =
        driver().kernel_set_attribute(which, value, loaded.kernel, loaded.context.device->ordinal);
    if (result != cu::success) {
        fail_driver(result, fmt::format("set {} to {}", describe(loaded, which), value));
    }
    if (which == max_dynamic) {
        loaded.shared_allowed = value;
    } else if (const int axis = which - JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
               axis >= 0 && axis < 3) {
        loaded.cluster[axis] = value;
    }
    loaded.best_block = 0;
}

void apply(LoadedKernel& loaded, jitkiln_attribute which, int value) {
    if (which != max_dynamic) {
        write(loaded, which, value);
        return;
    }
    // A folded variant can have more static shared memory than the code that the limit was set on.
    const std::uint32_t limit = std::min<std::uint32_t>(value, loaded.shared_ceiling());
    write(loaded, which, static_cast<int>(limit));
    loaded.shared_limit = limit;
}

void raise_to_ceiling(LoadedKernel& loaded) {
    write(loaded, max_dynamic, static_cast<int>(loaded.shared_ceiling()));
}

void prefer(const LoadedKernel& loaded, jitkiln_cache_preference preference) {
    check(driver().kernel_set_cache(loaded.kernel, preference, loaded.context.device->ordinal),
          "set a kernel's cache preference");
}

[[noreturn]] void fail_shared(const LoadedKernel& loaded, std::int64_t bytes) {
    const Device& device = *loaded.context.device;
    fail(JITKILN_ERROR_LIMIT,
         "kernel '{}' asks for {} bytes of dynamic shared memory; {} allows {} ({} less {} static)",
         loaded.info.name, bytes, device.name, loaded.shared_ceiling(), device.max_shared_per_block,
         loaded.static_shared);
}

} // namespace

const char* attribute_name(jitkiln_attribute which) {
    const auto index = static_cast<std::size_t>(which);
    return index < attribute_names.size() ? attribute_names[index] : nullptr;
}

void KernelAttributes::attach(const std::shared_ptr<LoadedKernel>& loaded) {
    const std::lock_guard lock(mutex_);
    OnDevice& device = on_device(*loaded);
    if (device.opted_in) {
        raise_to_ceiling(*loaded);
    }
    for (const auto& [which, value] : device.set) {
        apply(*loaded, which, value);
    }
    if (device.preference) {
        prefer(*loaded, *device.preference);
    }
    std::erase_if(device.kernels, [](const auto& other) { return other.expired(); });
    device.kernels.push_back(loaded);
}

// `first` comes first, so that a value which the driver refuses changes nothing.
template <class Change>
void KernelAttributes::change_all(LoadedKernel& first, Change change) {
    change(first);
    first.serial = LoadedKernel::next_serial();
    for (const std::weak_ptr<LoadedKernel>& weak : on_device(first).kernels) {
        if (const std::shared_ptr<LoadedKernel> other = weak.lock();
            other && other.get() != &first) {
            change(*other);
            other->serial = LoadedKernel::next_serial();
        }
    }
}

std::optional<int> KernelAttributes::find_attribute(const LoadedKernel& loaded,
                                                    jitkiln_attribute which) {
    if (which < 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a kernel attribute", which);
    }
    const std::lock_guard lock(mutex_);
    std::map<jitkiln_attribute, int>& fixed = on_device(loaded).fixed;
    if (const auto known = fixed.find(which); known != fixed.end()) {
        return known->second;
    }
    int value = 0;
    const ContextScope scope(loaded.context);
    const cu::Result result = driver().function_attribute(&value, which, loaded.function);
    if (result == cu::invalid_value || result == cu::not_supported) {
        return std::nullopt;
    }
    check(result, "read a kernel's attribute");
    if (is_fixed(which)) {
        fixed[which] = value;
    }
    return value;
}

int KernelAttributes::attribute(const LoadedKernel& loaded, jitkiln_attribute which) {
    const std::optional<int> value = find_attribute(loaded, which);
    if (!value) {
        fail(JITKILN_ERROR_UNSUPPORTED, "this driver has no {}", describe(loaded, which));
    }
    return *value;
}

void KernelAttributes::set_attribute(LoadedKernel& loaded, jitkiln_attribute which, int value) {
    attribute(loaded, which); // throws if the driver lacks it
    if (is_fixed(which)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is read-only", describe(loaded, which));
    }
    if (which == max_dynamic && static_cast<std::uint32_t>(value) > loaded.shared_ceiling()) {
        fail_shared(loaded, value);
    }
    const std::lock_guard lock(mutex_);
    change_all(loaded, [&](LoadedKernel& each) { apply(each, which, value); });
    on_device(loaded).set[which] = value;
}

void KernelAttributes::set_cache_preference(LoadedKernel& loaded,
                                            jitkiln_cache_preference preference) {
    if (preference < JITKILN_PREFER_NONE || preference > JITKILN_PREFER_EQUAL) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a cache preference", preference);
    }
    const std::lock_guard lock(mutex_);
    change_all(loaded, [&](const LoadedKernel& each) { prefer(each, preference); });
    on_device(loaded).preference = preference;
}

// The limit goes to the ceiling at once. It reserves nothing, and so it is raised only one time.
void KernelAttributes::opt_in(LoadedKernel& loaded, std::uint32_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes <= loaded.shared_allowed) {
        return;
    }
    if (bytes > loaded.shared_ceiling()) {
        fail_shared(loaded, bytes);
    }
    OnDevice& device = on_device(loaded);
    if (device.set.contains(max_dynamic)) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}' asks for {} bytes of dynamic shared memory beside {} static, but its "
             "attribute {} was set to {}",
             loaded.info.name, bytes, loaded.static_shared, attribute_name(max_dynamic),
             device.set[max_dynamic]);
    }
    change_all(loaded, raise_to_ceiling);
    device.opted_in = true;
}

} // namespace kiln
