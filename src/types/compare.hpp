// Comparing the layout of the host's data with a device type, member by member. These functions
// throw a Mismatch, and only for what cannot be right. Elements are those of element_type().
#pragma once

#include "types/type.hpp"

#include <atomic>

namespace kiln {

/// The elements that have been found to suit types, so that each pair is compared once. The types
/// must outlive it. Thread-safe, with no lock.
class SuitedTypes {
public:
    SuitedTypes() = default;
    SuitedTypes(const SuitedTypes&) = delete;
    SuitedTypes& operator=(const SuitedTypes&) = delete;
    ~SuitedTypes();

    enum class Use : std::uint8_t { whole_value, array };

    template <class Check>
    void check_once(const Type& type, jitkiln_type element, Use use, const Check& check) {
        for (const Pair* pair = newest_.load(std::memory_order_acquire); pair != nullptr;
             pair = pair->older) {
            if (pair->type == &type && pair->element == element && pair->use == use) {
                return;
            }
        }
        check();
        add(type, element, use);
    }

private:
    struct Pair {
        const Type* type;
        jitkiln_type element;
        Use use;
        const Pair* older;
    };

    void add(const Type& type, jitkiln_type element, Use use);

    std::atomic<const Pair*> newest_{nullptr};
};

/// Whether elements that fill `size` bytes suit those bytes of a value, from `offset` on.
void compare_data(const Type& type, jitkiln_type element, std::uint64_t offset, std::uint64_t size);

/// The same for one element that is as large as the type.
inline void compare_value(const Type& type, jitkiln_type element, SuitedTypes& suited) {
    suited.check_once(type, element, SuitedTypes::Use::whole_value,
                      [&] { compare_data(type, element, 0, type.size); });
}

/// Whether a device array of such elements suits a pointer, a span or an mdspan.
void compare_array(const Type& holder, jitkiln_type element);

} // namespace kiln
