// The handles of everything that needs a GPU. Include it before any header of src/.
#pragma once

#include "build_handles.hpp"

#include "runtime/family.hpp"
#include "runtime/symbol.hpp"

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

struct jitkiln_symbol : kiln::capi::Counted {
    explicit jitkiln_symbol(kiln::Symbol symbol) : value(std::move(symbol)) {}
    kiln::Symbol value;
};

struct jitkiln_family : kiln::capi::Counted {
    explicit jitkiln_family(const kiln::Program& program) : value(program) {}
    kiln::Family value;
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

template <class Use>
void with_config(const jitkiln_launch_config* config, Use use) {
    with_struct(config, "config", use);
}

inline std::string_view optional_text(const char* pointer, const char* name) {
    return pointer != nullptr ? text(pointer, name) : std::string_view();
}

} // namespace kiln::capi
