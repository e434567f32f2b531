// Takes a declaration out of a file so that what stays means the same, or else does not compile.
// Each class that stays keeps its layout, and a name that goes still hides others further out.
#pragma once

#include "compile/sources.hpp"

namespace kiln {

/// What is left of a declaration: nothing, all before its body, or the type that it defines.
enum class Keep { nothing, head, type };

class Remover {
public:
    Remover() = default;
    explicit Remover(const Sources& sources);

    /// The declaration, or else the nearest class around it that can go with no change to a layout.
    const Declaration& removable(const SourceFile& file, const Declaration& declaration) const;

    /// Unless only the body of a function goes, the declaration must be removable. `names` are
    /// those that go with it.
    void remove(SourceFile& file, const Declaration& declaration, Keep keep,
                const std::vector<std::string>& names) const;

private:
    bool can_go_alone(const Declaration& member, const Declaration& owner) const;
    bool is_plain_function(const Declaration& member, const Declaration& owner) const;
    std::string layout_stand_in(const SourceFile& file, const Declaration& member) const;
    std::string name_stand_ins(const SourceFile& file, const Declaration& declaration,
                               const std::vector<std::string>& names) const;

    Words macros_;
    Words ending_words_; // macros that may hold whole declarations
    Words virtual_words_;
    Words spaceless_words_; // of members that take no room in an object
};

} // namespace kiln
