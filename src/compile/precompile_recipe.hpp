// Divides a compile into a start that can be precompiled, and the rest. This is pure.
#pragma once

#include "compile/nvrtc_run.hpp"

#include <set>

namespace kiln {

/// A part of the names of the files that stand in for the source's start. Where it shows in a log
/// or an image, the output is not that of a plain compile.
inline constexpr std::string_view prefix_mark = "jitkilnprefix";

using MacroNames = std::set<std::string, std::less<>>;

/// Which start of a source is meant.
struct Cut {
    std::size_t includes = 0; // leading ones; an #if around some counts as one
    MacroNames above{};       // the macros that stay above them. The others go below
};

/// Whether one of the includes, each a name with its '<' or '"', may have led to the path.
bool may_name(const std::vector<std::string_view>& includes, std::string_view path);

/// The directives that a source begins with, and the preamble that NVRTC reads before them.
class LeadingLines {
public:
    /// `input` outlives it, and has a header of the name `preamble`.
    LeadingLines(const NvrtcInput& input, std::string preamble);

    std::size_t include_count() const { return groups_.size(); }
    /// Up to the last in angle brackets, since the others are more often edited.
    std::size_t library_include_count() const;
    /// The fewest leading includes that cover each of them that names one of the paths.
    std::size_t include_count_for(const std::vector<std::string>& paths) const;
    std::vector<std::string_view> names_included_below(const Cut& cut) const;
    /// Whether one of the first so many may be looked for beside the source.
    bool has_quoted_include(std::size_t includes) const;

    /// The macros that the cut moves. They may go below only if nothing above mentions them.
    MacroNames moved_macros(const Cut& cut) const;

    /// The start alone. It is the same for all sources that can share it, but for its name.
    NvrtcInput start(const Cut& cut) const;
    /// The whole input, rearranged so that it begins with start().
    NvrtcInput whole(const Cut& cut) const;

    const std::string& preamble_name() const { return preamble_name_; }

private:
    struct Line {
        std::string_view text;
        std::string_view macro; // that it defines or undefines outside any #if
        bool moves(const Cut& cut) const { return !macro.empty() && !cut.above.contains(macro); }
    };
    struct Group {
        std::size_t end = 0;                 // in lines_
        std::vector<std::string_view> names; // each with its '<' or '"'; "" if a macro gives it
    };

    void read_source();
    std::vector<Line> lines_of(const Cut& cut) const;
    std::vector<Line> moved_lines(const Cut& cut) const;

    const NvrtcInput& input_;
    std::string preamble_name_;
    std::vector<Line> preamble_macros_;
    std::vector<Line> lines_;
    std::vector<Group> groups_;
};

} // namespace kiln
