// The handles of everything that needs a GPU. Include it before any header of src/.
#pragma once

#include "build_handles.hpp"

#include "runtime/kernel.hpp"

struct jitkiln_module : kiln::capi::Counted {
    explicit jitkiln_module(std::shared_ptr<kiln::Module> module) : value(std::move(module)) {}
    std::shared_ptr<kiln::Module> value;
};

struct jitkiln_kernel : kiln::capi::Counted {
    jitkiln_kernel(std::shared_ptr<kiln::Module> module, std::size_t index)
        : value(std::move(module), index) {}
    explicit jitkiln_kernel(const kiln::Kernel& kernel) : value(kernel) {}
    kiln::Kernel value;
};

namespace kiln::capi {

inline Arguments arguments(const void* const* values, const jitkiln_type* types, std::size_t count,
                           const jitkiln_launch_config& config) {
    return {array(values, count, "values").data(), array(types, count, "types").data(), count,
            config.argument_stamps};
}

inline SpecChanges spec_changes(const char* const* names, const void* const* values,
                                const jitkiln_type* types, std::size_t count) {
    return {array(names, count, "names"), array(values, count, "values").data(),
            array(types, count, "types").data()};
}

/// A struct of the size that we know, as nearly all are, is used where it lies.
template <class Use>
void with_config(const jitkiln_launch_config* config, Use use) {
    if (need(config, "config").struct_size == sizeof *config) [[likely]] {
        use(*config);
    } else {
        use(take(config, "config"));
    }
}

} // namespace kiln::capi
