// What a piece of code offers to a link, and what it needs from one.
#pragma once

#include "image/reflection.hpp"

#include <optional>
#include <unordered_map>

namespace kiln {

/// How a device function takes or returns one value. Integers and floats travel alike.
struct Passed {
    std::uint32_t size = 0; // at least 4 unless it is a struct; 0 for void
    bool is_struct = false;

    bool operator==(const Passed&) const = default;
};

struct Prototype {
    Passed result;
    std::vector<Passed> params;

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
    /// What it defines with no external linkage: static things, and all that -rdc would export.
    std::vector<std::string> hidden;
    /// The functions and variables that each function names, static functions included. Those that
    /// kernels and initializers name are under "".
    std::unordered_map<std::string, std::vector<std::string>> uses;
};

/// Reads a cubin or PTX.
Linkage read_linkage(const Image& image);

/// Whether the driver or the linker defines this, as they do vprintf and malloc.
bool is_supplied_by_cuda(std::string_view lowered_name);

} // namespace kiln
