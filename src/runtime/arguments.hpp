// Checking the arguments of a launch against the kernel's parameters and the launch's context.
#pragma once

#include "runtime/loaded_kernel.hpp"
#include "runtime/place.hpp"

namespace kiln {

struct Arguments {
    const void* const* values = nullptr;
    const jitkiln_type* types = nullptr;
    std::size_t count = 0;
    const std::uint64_t* stamps = nullptr; // of the memory that they point to, if any is known
};

namespace detail {
[[noreturn]] void fail_argument_count(const LoadedKernel& loaded, std::size_t count);
void check_new_argument(LoadedKernel& loaded, const Arguments& arguments, std::size_t index);
void check_other_context(const LoadedKernel& loaded, const Place& place, std::uint64_t stamp,
                         std::size_t index);
} // namespace detail

inline void check_arguments(LoadedKernel& loaded, const Arguments& arguments, const Place& place) {
    const auto [values, types, count, stamps] = arguments;
    if (count != loaded.passed_types.size()) [[unlikely]] {
        detail::fail_argument_count(loaded, count);
    }
    const std::atomic<jitkiln_type>* const passed = loaded.passed_types.data();
    for (std::size_t i = 0; i < count; ++i) {
        if (types[i] != passed[i].load(std::memory_order_relaxed) || values[i] == nullptr)
            [[unlikely]] {
            detail::check_new_argument(loaded, arguments, i);
        }
    }
    if (stamps == nullptr) {
        return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        if (stamps[i] != 0 && stamps[i] != place.owner_id) [[unlikely]] {
            detail::check_other_context(loaded, place, stamps[i], i);
        }
    }
}

} // namespace kiln
