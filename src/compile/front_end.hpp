// What the two compilers have in common: the runs that a compile takes, and the making of a result.
#pragma once

#include "compile/questions.hpp"

namespace kiln {

/// What one run of a compiler is for.
struct RunGoal {
    jitkiln_format format = JITKILN_FORMAT_CUBIN;
    bool relocatable = false;
};

struct RunOutput {
    bool succeeded = false;
    Messages messages;
    Blob image;
    std::string ptx; // "" if NVRTC made LTO-IR
    Answers answers;
};

class FrontEnd {
public:
    virtual ~FrontEnd() = default;

    /// One run. A compile that fails is an output, not an exception.
    virtual RunOutput run(RunGoal goal, Questions& questions) = 0;

    /// Changes what the next run is given if the errors call for it, and says whether it has.
    virtual bool adapt(const Messages& /*errors*/) { return false; }

    /// Looks at a run that succeeded, and sets the result's doubt. Errors that it returns refuse
    /// the source after all.
    virtual Messages judge(RunGoal goal, const RunOutput& output, const Questions& questions,
                           CompileResult& result) = 0;

    /// Lines for the user about errors of the front end.
    virtual std::vector<std::string> advise(const Messages& /*errors*/) const { return {}; }
};

/// Takes one run for most sources, and at most four and a follow-up for any.
CompileResult compile(FrontEnd& front_end, const CompileRequest& request, const SeenTexts& texts,
                      Questions questions);

/// The -D and -U options as directives, or else as words where a directive cannot say the same.
struct Definitions {
    std::string text;
    std::vector<std::string> words;
};
Definitions definitions_of(const CompileOptions& options);

/// The lines that include what -include asks for.
std::string pre_includes_of(const CompileOptions& options);

/// The text of a source or a header in memory, under the name by which debuggers can find it.
std::string with_name(const CompileRequest& request, const std::string& name, const Blob& text);

/// For read_messages().
FileNames file_names(const CompileRequest& request, const SeenTexts& texts);

} // namespace kiln
