// What a piece of code offers to a link, and what it needs from one.
#pragma once

#include "image/reflection.hpp"

#include <optional>

namespace kiln {

/// The sizes in bytes of what a device function takes and returns. Anything below 4 counts as 4.
struct Prototype {
    std::uint32_t result = 0;
    std::vector<std::uint32_t> params;

    bool operator==(const Prototype&) const = default;
};

/// A function or variable with external linkage.
struct LinkSymbol {
    enum class Kind : std::uint8_t { function, kernel, global, constant, shared };

    std::string name; // lowered
    Kind kind = Kind::function;
    bool is_defined = false;
    bool is_weak = false;
    std::uint64_t size = 0; // of a variable; 0 if a declaration does not tell
    std::optional<Prototype> prototype;

    bool is_code() const { return kind == Kind::function || kind == Kind::kernel; }
};

struct Linkage {
    std::vector<LinkSymbol> symbols; // without what the driver or the linker supplies
    bool has_kernels = false;        // static ones too
};

/// Reads a cubin or PTX.
Linkage read_linkage(const Image& image);

/// Whether the driver or the linker defines this, as they do vprintf and malloc.
bool is_supplied_by_cuda(std::string_view lowered_name);

} // namespace kiln
