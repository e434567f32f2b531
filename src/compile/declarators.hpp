// The names that a declaration brings in. Like the outline, these are guesses, and pure.
#pragma once

#include "compile/outline.hpp"

namespace kiln {

/// Its variables and aliases, without qualified names, which were declared before. For a class or
/// an enum these are the names after the closing brace. A function has none.
std::vector<std::string_view> declared_names(const Declaration& declaration);

/// Those that the enum adds to the scope around it.
std::vector<std::string_view> enumerators_of(const Declaration& declaration);

/// The name of the class or enum that it defines; "" if it defines none, or one with no name.
std::string_view defined_type(const Declaration& declaration);

/// Whether the word follows a type, as the name does in `int n = 1` and in `<class T>`.
bool follows_type(const Tokens& tokens, std::size_t index);

} // namespace kiln
