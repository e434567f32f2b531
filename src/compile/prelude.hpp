// What a source is given before its first line: the names that nvcc supplies with no include.
#pragma once

#include "compile/sources.hpp"

#include <set>

namespace kiln {

class Prelude {
public:
    Prelude(const Sources& sources, const CompileRequest& request, const NvrtcOptions& options);

    /// Adds what the text of the sources shows that they need.
    void add_for(const Sources& sources);

    /// Each of these says whether it has changed anything.
    bool add(std::string_view header);
    /// Takes out the names that the source turns out to define for itself.
    bool withdraw_clashes(const Messages& errors);
    /// Adds what is too slow or too rare for every compile, if the errors ask for it.
    bool add_missing(const Messages& errors);
    /// Takes std::move and std::forward from libcu++, if NVRTC's own hide or rival those.
    bool replace_move(const Messages& errors);
    /// Offers a header that NVRTC has missed, if it is the host's or a standard one.
    bool add_missed_header(const Messages& errors);
    /// Leaves only the standard headers, if the errors may be the prelude's doing.
    bool withdraw_all(const Messages& errors);
    /// Makes __host__ mean nothing, since NVRTC refuses a function that has no other annotation.
    bool hide_host_annotation();

    /// Adds the standard headers, and returns the text to read first.
    std::string fill(NvrtcInput& input, bool old_libcudacxx) const;

private:
    std::set<std::string, std::less<>> withdrawn_;
    std::vector<std::string> extras_;
    std::set<std::string> missed_headers_;
    bool has_nvrtc_integers_ = false;
    bool is_bare_ = false;
    bool hides_host_ = false;
    bool replaces_move_ = false;
};

/// Whether the message is about a header of ours, or about a macro of ours that was defined anew.
bool is_about_prelude(const Message& message);

} // namespace kiln
