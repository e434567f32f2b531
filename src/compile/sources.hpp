// A source with the user's headers that it includes.
//
// NVRTC finds a header in memory by the very name in the #include, before it looks on disk. So a
// standard header of ours would hide a user's "math.h", and a header that needs a change cannot be
// swapped by its path. This looks ahead through the includes, and respells those that would go
// astray. Most sources have none, and NVRTC reads their headers from disk by itself.
#pragma once

#include "compile/compile.hpp"
#include "compile/messages.hpp"
#include "compile/nvrtc_options.hpp"
#include "compile/source_file.hpp"
#include "compile/standard_headers.hpp"

#include <deque>

namespace kiln {

/// The header in memory that includes what -include asks for.
inline constexpr const char* pre_includes_name = "jitkiln-pre-includes";

/// A header on disk no longer has the text that was looked at.
struct HeaderChanged : Error {
    using Error::Error;
};

class Sources {
public:
    enum class Origin {
        main,
        memory,
        disk,
        adopted // on disk, and not seen until NVRTC spoke of it, as the toolkit's headers are
    };

    struct Entry {
        SourceFile file;
        Origin origin = Origin::disk;
        std::string served_as;      // its name as a header in memory
        bool is_transcoded = false; // so NVRTC cannot read it from disk
        bool is_included = false;
        Conditions conditions;            // of the first include that leads to it
        std::vector<std::size_t> targets; // for each of its includes: an entry, or none
        bool is_computed = false;         // it holds the value of an `#include MACRO`
        std::string guard = {};           // a macro in place of its #pragma once
    };

    struct Place {
        Entry* entry = nullptr;
        const char* at = nullptr;
        explicit operator bool() const { return at != nullptr; }
    };

    Sources(const Toolkit& toolkit, const CompileRequest& request, const NvrtcOptions& options);

    /// The source is the first.
    std::deque<Entry>& entries() { return entries_; }
    const std::deque<Entry>& entries() const { return entries_; }
    bool uses(std::string_view word) const;

    /// Those of -D and of every file.
    std::vector<Macro> macros() const;
    /// The word or mark, and the macros that may expand to something with it.
    Words spellings_of(std::string_view word) const;

    /// Follows an `#include MACRO` whose value the errors tell, and says whether there was one.
    bool follow_computed_include(const Messages& errors);

    /// What a message of the last run points at.
    Place locate(const Message& message);

    /// Sets the text, and adds the headers and include paths. `input` has the standard headers.
    void fill(NvrtcInput& input, bool old_libcudacxx) const;

private:
    static constexpr std::size_t none = -1;

    void follow(std::size_t index);
    std::size_t resolve(const Entry& from, const Include& include);
    std::vector<std::string> candidates(const Entry& from, const Include& include) const;
    std::size_t open(const std::string& path);
    void guard_twins(std::size_t index);
    std::size_t adopt(const std::string& path);
    std::vector<bool> choose_served(const Headers& standard, bool old_libcudacxx) const;
    std::string spelling(const Include& include, std::size_t target, bool old_libcudacxx) const;
    void record_look_up(const Entry& from, const Include& include, std::size_t target) const;

    std::deque<Entry> entries_;
    SourceFile definitions_;                                  // from -D
    std::map<std::string, std::size_t, std::less<>> by_name_; // as served
    std::map<std::string, std::size_t> by_path_;              // see path_key
    std::map<std::string, std::size_t> by_file_;              // with all links resolved
    std::vector<std::string> user_paths_;
    std::vector<std::string> toolkit_paths_;
    bool looks_beside_ = true;
    bool exact_;
};

/// The name by which a standard header is offered to NVRTC.
std::string standard_name(std::string_view name, bool old_libcudacxx);

} // namespace kiln
