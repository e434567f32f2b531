// Checking the arguments of a launch against the kernel's parameters and the launch's context, and
// converting those that are described.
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

/// Where described arguments are converted to. It allocates only for very large ones.
class ArgumentRoom {
public:
    ArgumentRoom() {} // NOLINT(*-member-init, *-equals-default): most launches never use the words
    const void** take_words(std::size_t count);

private:
    std::array<const void*, 128> words_;
    std::unique_ptr<const void*[]> more_words_; // NOLINT(*-avoid-c-arrays)
};

namespace detail {
[[noreturn]] void fail_argument_count(const LoadedKernel& loaded, std::size_t count);
const void* const* check_new_arguments(LoadedKernel& loaded, const Arguments& arguments,
                                       ArgumentRoom& room);
void check_other_context(const LoadedKernel& loaded, const Place& place, std::uint64_t stamp,
                         std::size_t index);
} // namespace detail

/// Gives the address of each argument's bytes: the caller's own, or those that it made in `room`.
[[nodiscard]] inline const void* const* check_arguments(LoadedKernel& loaded,
                                                        const Arguments& arguments,
                                                        const Place& place, ArgumentRoom& room) {
    auto [values, types, count, stamps] = arguments;
    if (count != loaded.passed_types.size()) [[unlikely]] {
        detail::fail_argument_count(loaded, count);
    }
    const std::atomic<jitkiln_type>* const passed = loaded.passed_types.data();
    for (std::size_t i = 0; i < count; ++i) {
        if (types[i] != passed[i].load(std::memory_order_relaxed) || values[i] == nullptr)
            [[unlikely]] {
            values = detail::check_new_arguments(loaded, arguments, room);
            break;
        }
    }
    for (std::size_t i = 0; stamps != nullptr && i < count; ++i) {
        if (stamps[i] != 0 && stamps[i] != place.owner_id) [[unlikely]] {
            detail::check_other_context(loaded, place, stamps[i], i);
        }
    }
    return values;
}

} // namespace kiln
