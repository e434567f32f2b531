// How the converter says that a value does not suit a type.
#pragma once

#include "base/error.hpp"
#include "types/type.hpp"

namespace kiln {

/// Each member and element that it is thrown through adds to the path. Whoever knows the name of
/// the parameter or the variable turns it into an Error.
struct Mismatch : std::exception {
    std::string path;   // ".grid.dx", or "" for the whole value
    std::string found;  // "the float 0.5"
    std::string wanted; // "is 'int' (4 bytes)"
    std::string advice; // may be ""

    /// `subject` is such as "argument 1 (p.grid.dx)", and `noun` what the whole value is for.
    [[noreturn]] void report(std::string_view subject, std::string_view noun) const;
};

[[noreturn, gnu::cold]] void mismatch(std::string found, const Type& wanted,
                                      std::string advice = {});

template <class Call>
void in_member(std::string_view name, const Call& call) {
    try {
        call();
    } catch (Mismatch& wrong) {
        wrong.path.insert(0, name.empty() ? "" : fmt::format(".{}", name));
        throw;
    }
}

template <class Call>
void in_element(std::uint64_t index, const Call& call) {
    try {
        call();
    } catch (Mismatch& wrong) {
        wrong.path.insert(0, fmt::format("[{}]", index));
        throw;
    }
}

/// Puts the path of a part before that of a Mismatch within it.
template <class Call>
void in_part(const std::string& path, const Call& call) {
    try {
        call();
    } catch (Mismatch& wrong) {
        wrong.path.insert(0, path);
        throw;
    }
}

/// For a variable or a constant, whose name starts the path: "symbol 'p.grid.dx' is ...".
template <class Call>
auto about_named(std::string_view what, std::string_view name, std::string_view noun,
                 const Call& call) {
    try {
        return call();
    } catch (const Mismatch& wrong) {
        wrong.report(fmt::format("the value for {} '{}{}'", what, name, wrong.path), noun);
    }
}

} // namespace kiln
