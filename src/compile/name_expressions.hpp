// The name expressions of a compile: the user's, and those that ask for parameter types.
#pragma once

#include "compile/sources.hpp"

namespace kiln {

class NameExpressions {
public:
    /// Throws JITKILN_ERROR_INVALID_ARGUMENT for a name that is no expression at all.
    NameExpressions(const std::vector<std::string>& names, bool are_optional);

    /// Asks also for the kernels that the text seems to define, to learn their parameter types.
    void guess_kernels(const Sources& sources, bool may_add_text);
    /// A guess that turns out wrong is dropped. Says whether it is new.
    bool guess(std::string_view name);

    /// Has collect() list the variable if the source declares it as const.
    void ask_if_const(const std::string& variable);

    bool empty() const { return names_.empty(); }

    /// Drops what may be dropped of the names that failed, and says whether there was any.
    bool mend(const Messages& errors);

    /// Makes errors about a name expression say so, and drops those about jitkiln's own.
    void explain(Messages& messages) const;

    /// Adds the names, and appends to the text what the guesses need.
    void fill(NvrtcInput& input) const;

    /// Whether some name was refused by NVRTC, and may be that of a __managed__ variable.
    bool needs_symbols() const;

    /// Sets lowered_names and signatures. Returns the errors of names that `symbols` lacks too.
    Messages collect(const NvrtcOutput& output, const std::vector<SymbolInfo>& symbols,
                     CompileResult& result) const;

private:
    struct Name {
        std::string asked;   // as the user wrote it; "" for a guess
        std::string address; // for NVRTC
        bool has_probe = true;
        Messages refusals;      // if it is left to the symbol table
        std::string variable{}; // if this only asks whether that is const
    };

    std::vector<Name> names_;
    std::string appendix_;
    bool are_optional_;
};

bool is_about_name_expression(const Message& message);

} // namespace kiln
