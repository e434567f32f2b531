// SPDX-License-Identifier: Apache-2.0

// A loaded binary, and its variables.
#pragma once

#include "binary.hpp"
#include "kernel.hpp"

// What CUlibrary points to.
struct CUlib_st;

namespace jitkiln {
inline namespace v1_1 {

/// The calls that take one value (an object, an array or a vector) cover the whole variable, and
/// throw if the sizes or the types differ. Those that take an offset work on a part, in bytes.
class Symbol
    : public detail::Handle<Symbol, jitkiln_symbol, jitkiln_symbol_retain, jitkiln_symbol_release> {
public:
    using Handle::Handle;

    SymbolInfo info() const { return detail::copy_of(raw_info()); }
    std::size_t size() const { return raw_info().size; }
    Address address(StreamRef stream = {}) const {
        return Address(
            detail::get<std::uint64_t>(jitkiln_symbol_get_address, raw(), stream.checked()));
    }

    template <class T>
    void write(const T& value) const {
        const detail::Bytes bytes(value);
        write(0, bytes.data, whole(bytes.size, bytes.described));
    }
    void write(std::size_t offset, const void* data, std::size_t bytes) const {
        detail::call(jitkiln_symbol_write, raw(), offset, data, bytes);
    }
    void write_async(std::size_t offset, const void* data, std::size_t bytes,
                     StreamRef stream) const {
        detail::call(jitkiln_symbol_write_async, raw(), offset, data, bytes, stream.checked());
    }

    template <class T>
    void write_everywhere(const T& value) const {
        const detail::Bytes bytes(value);
        write_everywhere(0, bytes.data, whole(bytes.size, bytes.described));
    }
    void write_everywhere(std::size_t offset, const void* data, std::size_t bytes) const {
        detail::call(jitkiln_symbol_write_everywhere, raw(), offset, data, bytes);
    }

    template <class T>
    T read() const {
        static_assert(detail::check_plain<T>());
        T value{};
        T* const to = std::addressof(value);
        read(0, to, whole(sizeof(T), detail::data_value<T>(to, sizeof(T))));
        return value;
    }
    /// For an array of T, of any size.
    template <class T>
    std::vector<T> read_vector() const {
        static_assert(detail::check_plain<T>());
        std::vector<T> values(size() / sizeof(T));
        const detail::Bytes bytes(values);
        read(0, values.data(), whole(bytes.size, bytes.described));
        return values;
    }
    void read(std::size_t offset, void* data, std::size_t bytes) const {
        detail::call(jitkiln_symbol_read, raw(), offset, data, bytes);
    }
    void read_async(std::size_t offset, void* data, std::size_t bytes, StreamRef stream) const {
        detail::call(jitkiln_symbol_read_async, raw(), offset, data, bytes, stream.checked());
    }

private:
    friend class Batch;

    jitkiln_symbol_info raw_info() const {
        return detail::get_info<jitkiln_symbol_info>(jitkiln_symbol_get_info, raw());
    }

    std::size_t whole(std::size_t bytes, const jitkiln_value& described) const {
        const jitkiln_symbol_info symbol = raw_info();
        detail::whole(symbol.name, symbol.size, bytes);
        const void* same = nullptr;
        return detail::get<std::size_t>(jitkiln_symbol_pack, raw(), std::size_t{0}, &described,
                                        nullptr, std::size_t{0}, &same);
    }
};

struct SpecModes {
    std::uint32_t modes = 0; // has bit (1 << mode) set for each mode that is supported
    std::string reason;      // why the others are missing

    bool supports(jitkiln_spec_mode mode) const noexcept {
        return mode >= 0 && mode < 32 && ((modes >> mode) & 1U) != 0;
    }
};

class Module
    : public detail::Handle<Module, jitkiln_module, jitkiln_module_retain, jitkiln_module_release> {
public:
    using Handle::Handle;

    Kernel kernel(CString name) const {
        return detail::make<Kernel>(jitkiln_module_get_kernel, raw(), name.c_str());
    }
    Symbol symbol(CString name) const {
        return detail::make<Symbol>(jitkiln_module_get_symbol, raw(), name.c_str());
    }

    /// The target that was loaded first, which lists the kernels and symbols.
    Target target() const {
        jitkiln_binary* loaded = nullptr;
        const auto index = detail::get<std::size_t>(jitkiln_module_get_binary, raw(), &loaded);
        return {Binary::adopt(loaded), index};
    }
    Binary binary() const { return target().binary(); }

    /// For all its kernel handles, present and future, that have not set that constant themselves.
    template <class T>
    void set_spec(CString name, const T& value) const {
        detail::set_spec(jitkiln_module_set_specs, raw(), name.c_str(), value);
    }
    void set_specs(const Specs& specs) const {
        detail::set_specs(jitkiln_module_set_specs, raw(), specs);
    }

    SpecModes spec_modes() const {
        std::uint32_t modes = 0;
        const auto* reason = detail::get<const char*>(jitkiln_module_get_spec_modes, raw(), &modes);
        return {modes, reason};
    }

    CUlib_st* culibrary() const {
        return static_cast<CUlib_st*>(detail::get<void*>(jitkiln_module_get_culibrary, raw()));
    }
};

/// Unloads the code of all released modules, which waits for running kernels.
inline void trim() {
    detail::call(jitkiln_trim);
}

inline Module Binary::load() const {
    return detail::make<Module>(jitkiln_module_load, raw());
}

inline Module Kernel::module() const {
    return detail::make<Module>(jitkiln_kernel_get_module, raw());
}

} // namespace v1_1
} // namespace jitkiln
