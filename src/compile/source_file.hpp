#pragma once

#include "base/blob.hpp"
#include "compile/outline.hpp"

#include <map>
#include <optional>

namespace kiln {

/// The text of a source or header, with changes that keep each line where it is. A place is a view
/// of text(), which the changes leave alone. Copies are cheap.
class SourceFile {
public:
    SourceFile(std::string name, Blob text);

    const std::string& name() const { return name_; }
    std::string_view text() const { return text_.view(); }
    const Directives& directives() const { return outline_->directives; }
    const std::vector<Declaration>& declarations() const;

    /// Whether code or a macro has this word, as opposed to a comment or a string.
    bool uses(std::string_view word) const;

    /// The innermost one that holds the place.
    const Declaration* declaration_at(const char* place) const;
    std::uint32_t line_of(const char* place) const;

    /// What NVRTC was pointing at in changed_text(); null if the line is not the one that it
    /// quoted.
    const char* find(std::uint32_t line, std::size_t column, std::string_view quoted) const;

    /// The same for a line that has its file and number from a #line directive.
    const char* find_renumbered(std::string_view file, std::uint32_t line, std::size_t column,
                                std::string_view quoted) const;

    void insert(const char* place, std::string_view text);
    void replace(std::string_view part, std::string text);
    /// Leaves the directives, which may open or close something outside the part.
    void remove(std::string_view part);

    /// Whether a token that starts here was removed or replaced.
    bool is_removed(const char* place) const { return blanks_.contains(offset(place)); }
    bool is_changed() const { return !blanks_.empty() || !insertions_.empty(); }
    std::string changed_text() const { return changed(0, text_.size()); }

private:
    struct Renumbering {
        std::uint32_t from; // the line after the directive
        std::uint32_t number;
        std::string file;
    };

    struct Outline {
        Tokens tokens;
        Directives directives;
        std::optional<std::vector<Declaration>> declarations;
        std::vector<std::size_t> line_starts;
        std::optional<std::vector<Renumbering>> renumberings;
    };

    std::size_t offset(const char* place) const { return place - text_.data(); }
    const std::vector<std::size_t>& line_starts() const;
    const std::vector<Renumbering>& renumberings() const;
    std::string changed(std::size_t begin, std::size_t end) const;

    std::string name_;
    Blob text_;
    std::shared_ptr<Outline> outline_;
    std::map<std::size_t, std::size_t> blanks_; // from where to where
    std::map<std::size_t, std::string> insertions_;
};

} // namespace kiln
