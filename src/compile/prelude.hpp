// What NVRTC reads before a source: the names that nvcc supplies with no include. It starts with
// what most sources need, so that a plain kernel takes one run and reads nothing heavy.
#pragma once

#include "compile/messages.hpp"
#include "compile/seen_texts.hpp"

namespace kiln {

/// jitkiln/math.h makes these names stand for functions that start with "__jitkiln_".
inline constexpr std::string_view renamed_math[] = {"pow", "isfinite", "isinf", "isnan", "signbit"};

class Prelude {
public:
    Prelude(const SeenTexts& texts, const CompileRequest& request);

    // These three say whether they have changed anything.

    /// Adds the rarer names that the errors miss, and takes out those that the source defines.
    bool adapt(const Messages& errors);
    /// Leaves only the standard headers, if the errors may be the prelude's doing.
    bool withdraw_all(const Messages& errors);
    /// For a source with a `pow` or the like of its own, whose name must reach the image.
    bool stop_renaming_math();

    /// Whether int64_t is a long, as on the host, and not libcu++'s long long.
    bool has_host_integers() const { return has_host_integers_; }
    bool replaces_move() const;

    std::string text() const;
    /// The text that NVRTC gets for one of the standard headers.
    Blob standard_header(std::string_view name, const Blob& text) const;
    /// All that decides those texts, and that text() does not show.
    std::string state() const;

private:
    bool add(std::string_view header);
    bool withdraw_clashes(const Messages& errors);
    bool add_missing(const Messages& errors);

    std::set<std::string, std::less<>> withdrawn_;
    std::vector<std::string> extras_;
    bool has_host_integers_ = true;
    bool renames_math_ = true;
    bool is_bare_ = false;
};

} // namespace kiln
