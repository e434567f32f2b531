#include "base/sized_struct.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cstring>

namespace kiln {
namespace {

std::size_t struct_size(const void* theirs, const char* name) {
    // No struct will ever be this large, so such a size is memory that was never set.
    constexpr std::size_t largest = 4096;
    if (theirs == nullptr) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the argument '{}' is NULL", name);
    }
    const std::size_t size = *static_cast<const std::size_t*>(theirs);
    if (size <= sizeof size || size > largest || size % alignof(std::size_t) != 0) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "{}->struct_size is {}; zero the struct and set this to its sizeof", name, size);
    }
    return size;
}

} // namespace

void copy_in(void* ours, std::size_t our_size, const void* theirs, const char* name) {
    const std::size_t size = struct_size(theirs, name);
    const auto* first = static_cast<const char*>(theirs);
    const std::size_t known = std::min(size, our_size);
    if (std::any_of(first + known, first + size, [](char byte) { return byte != 0; })) {
        fail(JITKILN_ERROR_UNSUPPORTED, "'{}' sets a field that jitkiln {}.{}.{} does not have",
             name, JITKILN_VERSION_MAJOR, JITKILN_VERSION_MINOR, JITKILN_VERSION_PATCH);
    }
    std::memcpy(ours, theirs, known);
}

void copy_out(void* theirs, const void* ours, std::size_t our_size, const char* name) {
    const std::size_t size = struct_size(theirs, name);
    std::memset(theirs, 0, size);
    std::memcpy(theirs, ours, std::min(size, our_size));
    std::memcpy(theirs, &size, sizeof size);
}

} // namespace kiln
