// The compilers' logs, message by message. These functions are pure.
#pragma once

#include "base/error.hpp"

#include <map>

namespace kiln {

enum class Stage { command_line, front_end, back_end };

struct Message {
    Diagnostic diagnostic;
    Stage stage = Stage::front_end;
    std::string source_line; // as the front end quotes it
    std::size_t column = 0;  // of its caret, from 0
    std::string printed;     // all its lines, with those about instantiations and candidates

    bool is_error() const { return diagnostic.severity == JITKILN_SEVERITY_ERROR; }
    bool says(std::string_view part) const;
    /// The first text in quotes, which is mostly the name that the message is about.
    std::string_view quoted(std::size_t index = 0) const;
};

using Messages = std::vector<Message>;

/// The names that the user knows files by, under those that the log has. A file whose name could
/// be taken for a part of a message must be listed too.
using FileNames = std::map<std::string, std::string>;

/// Whether the name could be taken for a part of a message, an option or an escape.
bool is_odd_name(std::string_view name);

/// Reads what NVRTC, cicc, ptxas or gcc printed. A line that is no diagnostic, such as those of
/// `ptxas -v`, becomes a message with no text.
Messages read_messages(std::string log, const FileNames& files = {});

Messages errors_in(const Messages& messages);

/// "file(line): text"
std::string located(const Diagnostic& diagnostic);

/// A message of jitkiln's own.
Message make_message(jitkiln_severity severity, std::string text, std::string file = {},
                     std::uint32_t line = 0);

std::string log_of(const Messages& messages);
std::vector<Diagnostic> diagnostics_of(const Messages& messages);

/// JITKILN_ERROR_COMPILE, whose message holds the first errors and the advice.
Error compile_error(std::string_view source_name, const Messages& messages,
                    const std::vector<std::string>& advice);

} // namespace kiln
