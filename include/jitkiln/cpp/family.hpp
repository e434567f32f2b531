// SPDX-License-Identifier: Apache-2.0

// A frozen program whose template instances are built on demand.
#pragma once

#include "module.hpp"
#include "program.hpp"

namespace jitkiln {
inline namespace v1_0 {

class Family
    : public detail::Handle<Family, jitkiln_family, jitkiln_family_retain, jitkiln_family_release> {
public:
    using Handle::Handle;
    Family() noexcept = default;
    explicit Family(const Program& program)
        : Family(detail::make<Family>(jitkiln_family_create, program.raw())) {}

    /// With no name: the module of the program's own names, and of kernels that are no templates.
    Module module(CString name = nullptr) const {
        return detail::make<Module>(jitkiln_family_get_module, raw(), name.c_str());
    }
    Kernel kernel(CString name) const {
        return detail::make<Kernel>(jitkiln_family_get_kernel, raw(), name.c_str());
    }
    [[nodiscard]] Job start(CString name = nullptr) const {
        return detail::make<Job>(jitkiln_family_start, raw(), name.c_str());
    }

    /// These three are as Kernel's.
    template <class... Args>
    void launch(CString name, const Launch& config, const Args&... args) const {
        detail::launch(jitkiln_family_launch, config,
                       detail::Packed<detail::Converted<Args>...>(detail::convert(args)...), raw(),
                       name.c_str());
    }
    template <class... Args>
    void launch(CString name, const Launch& config, const Specs& specs, const Args&... args) const {
        launch(name, detail::with_specs(config, specs), args...);
    }
    void launch_packed(CString name, const Launch& config, const void* const* values,
                       const jitkiln_type* types, std::size_t count) const {
        detail::call(jitkiln_family_launch, raw(), name.c_str(), &config.raw(), values, types,
                     count);
    }

    std::size_t constant_size(CString name) const {
        return detail::get<std::size_t>(jitkiln_family_get_constant_size, raw(), name.c_str());
    }

    /// These two are as Symbol's writes.
    template <class T>
    void write_constant(CString name, const T& value) const {
        const detail::Bytes bytes(value);
        write_constant(name, 0, bytes.data,
                       detail::whole(name.c_str(), constant_size(name), bytes.size));
    }
    void write_constant(CString name, std::size_t offset, const void* data,
                        std::size_t bytes) const {
        detail::call(jitkiln_family_write_constant, raw(), name.c_str(), offset, data, bytes);
    }
};

} // namespace v1_0
} // namespace jitkiln
