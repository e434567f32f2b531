// Memory for the short life of one call. A usual launch takes none from the heap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <forward_list>
#include <memory>
#include <span>
#include <vector>

namespace binding {

class Arena {
public:
    Arena() {} // NOLINT(modernize-use-equals-default): that would let {} clear the room
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    /// `count` objects that are zero, or have their defaults. They never move.
    template <class T>
    std::span<T> make(std::size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
        T* const first = static_cast<T*>(take(count * sizeof(T)));
        std::uninitialized_value_construct_n(first, count);
        return {first, count};
    }

    template <class T>
    std::span<T> copy(std::span<const T> items) {
        T* const first = static_cast<T*>(take(items.size_bytes()));
        std::uninitialized_copy(items.begin(), items.end(), first);
        return {first, items.size()};
    }

private:
    static constexpr std::size_t alignment = alignof(std::max_align_t);

    void* take(std::size_t size) {
        size = (size + alignment - 1) / alignment * alignment;
        if (size > sizeof room_ - used_) [[unlikely]] {
            return more_.emplace_front(size).data();
        }
        used_ += size;
        return &room_[used_ - size];
    }

    std::size_t used_ = 0;
    std::forward_list<std::vector<std::byte>> more_;
    alignas(alignment) std::byte room_[1024];
};

} // namespace binding
