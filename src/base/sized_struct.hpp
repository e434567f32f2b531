// The structs of the C ABI, which start with their size.
#pragma once

#include <cstddef>

namespace kiln {

void copy_in(void* ours, std::size_t our_size, const void* theirs, const char* name);
void copy_out(void* theirs, const void* ours, std::size_t our_size, const char* name);

/// Reads a sized struct that may be from an older or a newer header.
template <class Struct>
Struct take(const Struct* theirs, const char* name) {
    Struct ours{};
    copy_in(&ours, sizeof ours, theirs, name);
    return ours;
}

/// A struct of the size that we know, as nearly all are, is used where it lies.
template <class Struct, class Use>
void with_struct(const Struct* theirs, const char* name, Use use) {
    if (theirs != nullptr && theirs->struct_size == sizeof *theirs) [[likely]] {
        use(*theirs);
    } else {
        use(take(theirs, name));
    }
}

/// Item `index` of an array of sized structs, whose first tells how far apart they lie.
template <class Struct>
Struct take_item(const Struct* first, std::size_t index, const char* name) {
    if (first->struct_size == sizeof *first) [[likely]] {
        return first[index];
    }
    static_cast<void>(take(first, name));
    const char* const item = reinterpret_cast<const char*>(first) + index * first->struct_size;
    return take(reinterpret_cast<const Struct*>(item), name);
}

} // namespace kiln
