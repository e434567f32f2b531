// Redirects the calls that one shared library makes to the C library. No other code is affected.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kiln {

struct Redirection {
    std::string_view name; // such as "fopen"
    void* function;
};

/// Rewrites the import table of a library that is loaded, for the life of the process. Repeating it
/// does no harm. Thread-safe. Throws JITKILN_ERROR_NO_TOOLKIT.
void redirect_imports(const std::string& library, std::span<const Redirection> redirections);

} // namespace kiln
