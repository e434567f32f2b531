#include "runtime/entry.hpp"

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

std::string describe(const Binding& binding, jitkiln_attribute which) {
    const char* name = attribute_name(which);
    return fmt::format("attribute {} of kernel '{}'",
                       name != nullptr ? name : std::to_string(which), binding.info.name);
}

std::uint32_t read(cu::Function function, jitkiln_attribute which) {
    int value = 0;
    check(driver().function_attribute(&value, which, function), "read a kernel's limits");
    return value;
}

// Setting it on the CUkernel reaches every context of the device, and outlasts a reset.
void write(Binding& binding, jitkiln_attribute which, int value) {
    const cu::Result result = driver().kernel_set_attribute(which, value, binding.kernel,
                                                            binding.context.device->ordinal);
    if (result != cu::success) {
        fail_driver(result, fmt::format("set {} to {}", describe(binding, which), value));
    }
    if (which == max_dynamic) {
        binding.shared_allowed = value;
    } else if (const int axis = which - JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
               axis >= 0 && axis < 3) {
        binding.cluster[axis] = value;
    }
    binding.best_block = 0;
}

void apply(Binding& binding, jitkiln_attribute which, int value) {
    if (which != max_dynamic) {
        write(binding, which, value);
        return;
    }
    // A folded variant can have more static shared memory than the code that the limit was set on.
    const std::uint32_t limit = std::min<std::uint32_t>(value, binding.shared_ceiling());
    write(binding, which, static_cast<int>(limit));
    binding.shared_limit = limit;
}

void raise_to_ceiling(Binding& binding) {
    write(binding, max_dynamic, static_cast<int>(binding.shared_ceiling()));
}

void prefer(const Binding& binding, jitkiln_cache_preference preference) {
    check(driver().kernel_set_cache(binding.kernel, preference, binding.context.device->ordinal),
          "set a kernel's cache preference");
}

[[noreturn]] void fail_shared(const Binding& binding, std::int64_t bytes) {
    const Device& device = *binding.context.device;
    fail(JITKILN_ERROR_LIMIT,
         "kernel '{}' asks for {} bytes of dynamic shared memory; {} allows {} ({} less {} static)",
         binding.info.name, bytes, device.name, binding.shared_ceiling(),
         device.max_shared_per_block, binding.static_shared);
}

} // namespace

const char* attribute_name(jitkiln_attribute which) {
    const auto index = static_cast<std::size_t>(which);
    return index < attribute_names.size() ? attribute_names[index] : nullptr;
}

Binding::Binding(std::shared_ptr<const Library> code, const Context& where, const Target& target,
                 std::size_t index)
    : passed_types(target.reflection.kernels[index].params.size()),
      max_grid(where.device->max_grid), max_block(where.device->max_block),
      library(std::move(code)), info(target.reflection.kernels[index]), context(where),
      program_shared(target.max_shared_bytes) {
    for (std::size_t i = 0; i < passed_types.size(); ++i) {
        passed_types[i] = JITKILN_TYPE_BYTES(info.params[i].size);
    }
    const ContextScope scope(context);
    const RelaxedCapture relaxed;
    std::tie(kernel, function) = library->kernel(info);
    max_threads = read(function, JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    static_shared = read(function, JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES);
    shared_allowed = read(function, max_dynamic);
    shared_limit = shared_ceiling();
    std::copy(info.cluster.begin(), info.cluster.end(), cluster.begin());
}

void Entry::attach(const std::shared_ptr<Binding>& binding) {
    const std::lock_guard lock(mutex_);
    OnDevice& device = on_device(*binding);
    if (device.opted_in) {
        raise_to_ceiling(*binding);
    }
    for (const auto& [which, value] : device.set) {
        apply(*binding, which, value);
    }
    if (device.preference) {
        prefer(*binding, *device.preference);
    }
    std::erase_if(device.bindings, [](const auto& other) { return other.expired(); });
    device.bindings.push_back(binding);
}

// `first` comes first, so that a value which the driver refuses changes nothing.
template <class Change>
void Entry::change_all(Binding& first, Change change) {
    change(first);
    for (const std::weak_ptr<Binding>& weak : on_device(first).bindings) {
        if (const std::shared_ptr<Binding> other = weak.lock(); other && other.get() != &first) {
            change(*other);
        }
    }
}

std::optional<int> Entry::find_attribute(const Binding& binding, jitkiln_attribute which) {
    if (which < 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a kernel attribute", which);
    }
    const std::lock_guard lock(mutex_);
    std::map<jitkiln_attribute, int>& fixed = on_device(binding).fixed;
    if (const auto known = fixed.find(which); known != fixed.end()) {
        return known->second;
    }
    int value = 0;
    const ContextScope scope(binding.context);
    const cu::Result result = driver().function_attribute(&value, which, binding.function);
    if (result == cu::invalid_value || result == cu::not_supported) {
        return std::nullopt;
    }
    check(result, "read a kernel's attribute");
    if (is_fixed(which)) {
        fixed[which] = value;
    }
    return value;
}

int Entry::attribute(const Binding& binding, jitkiln_attribute which) {
    const std::optional<int> value = find_attribute(binding, which);
    if (!value) {
        fail(JITKILN_ERROR_UNSUPPORTED, "this driver has no {}", describe(binding, which));
    }
    return *value;
}

void Entry::set_attribute(Binding& binding, jitkiln_attribute which, int value) {
    attribute(binding, which); // throws if the driver lacks it
    if (is_fixed(which)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is read-only", describe(binding, which));
    }
    if (which == max_dynamic && static_cast<std::uint32_t>(value) > binding.shared_ceiling()) {
        fail_shared(binding, value);
    }
    const std::lock_guard lock(mutex_);
    change_all(binding, [&](Binding& each) { apply(each, which, value); });
    on_device(binding).set[which] = value;
}

void Entry::set_cache_preference(Binding& binding, jitkiln_cache_preference preference) {
    if (preference < JITKILN_PREFER_NONE || preference > JITKILN_PREFER_EQUAL) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "{} is not a cache preference", preference);
    }
    const std::lock_guard lock(mutex_);
    change_all(binding, [&](const Binding& each) { prefer(each, preference); });
    on_device(binding).preference = preference;
}

// The limit goes to the ceiling at once. It reserves nothing, and so it is raised only one time.
void Entry::opt_in(Binding& binding, std::uint32_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes <= binding.shared_allowed) {
        return;
    }
    if (bytes > binding.shared_ceiling()) {
        fail_shared(binding, bytes);
    }
    OnDevice& device = on_device(binding);
    if (device.set.contains(max_dynamic)) {
        fail(JITKILN_ERROR_LIMIT,
             "kernel '{}' asks for {} bytes of dynamic shared memory beside {} static, but its "
             "attribute {} was set to {}",
             binding.info.name, bytes, binding.static_shared, attribute_name(max_dynamic),
             device.set[max_dynamic]);
    }
    change_all(binding, raise_to_ceiling);
    device.opted_in = true;
}

} // namespace kiln
