#include "compile/messages.hpp"

#include "base/text.hpp"
#include "compile/encoding.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace kiln {
namespace {

// "error: text", "warning #177-D: text", or ptxas's "error   : text".
std::optional<Diagnostic> read_severity(std::string_view text) {
    constexpr std::pair<std::string_view, jitkiln_severity> words[] = {
        {"error", JITKILN_SEVERITY_ERROR},
        {"catastrophic error", JITKILN_SEVERITY_ERROR},
        {"internal error", JITKILN_SEVERITY_ERROR},
        {"command-line error", JITKILN_SEVERITY_ERROR},
        {"Command-line error", JITKILN_SEVERITY_ERROR},
        {"Catastrophic error", JITKILN_SEVERITY_ERROR},
        {"Error", JITKILN_SEVERITY_ERROR},
        {"fatal error", JITKILN_SEVERITY_ERROR},
        {"fatal", JITKILN_SEVERITY_ERROR},
        {"warning", JITKILN_SEVERITY_WARNING},
        {"Warning", JITKILN_SEVERITY_WARNING},
        {"Command-line warning", JITKILN_SEVERITY_WARNING},
        {"remark", JITKILN_SEVERITY_NOTE},
        {"note", JITKILN_SEVERITY_NOTE}};
    const std::size_t colon = text.find(':');
    const std::string_view label = trim(text.substr(0, std::min(colon, text.find('#'))));
    for (const auto& [word, severity] : words) {
        if (colon != std::string_view::npos && label == word) {
            return Diagnostic{"", 0, severity, std::string(trim(text.substr(colon + 1)))};
        }
    }
    return std::nullopt;
}

// "file(line): error: text". The name of the file may hold anything.
std::optional<Diagnostic> read_located(std::string_view line) {
    for (std::size_t close = 0; (close = line.find("): ", close + 1)) != std::string_view::npos;) {
        const std::size_t open = line.rfind('(', close);
        std::uint32_t number = 0;
        if (open == std::string_view::npos ||
            std::from_chars(&line[open + 1], &line[close], number).ptr != &line[close]) {
            continue;
        }
        if (std::optional<Diagnostic> found = read_severity(line.substr(close + 3))) {
            found->file = line.substr(0, open);
            found->line = number;
            return found;
        }
    }
    return std::nullopt;
}

// gcc's "file:line:column: error: text".
std::optional<Diagnostic> read_gcc_located(std::string_view line) {
    const std::size_t end = line.find(": ");
    std::optional<Diagnostic> found =
        end == std::string_view::npos ? std::nullopt : read_severity(line.substr(end + 2));
    std::string_view place = line.substr(0, end);
    for (int numbers = 0; found && numbers < 2 && contains(place, ":"); ++numbers) {
        const std::size_t colon = place.rfind(':');
        if (std::from_chars(&place[colon] + 1, place.end(), found->line).ptr == place.end()) {
            place = place.substr(0, colon);
            found->file = place;
        }
    }
    return found;
}

std::optional<Message> read_first_line(std::string_view line) {
    Message message;
    std::optional<Diagnostic> found = read_located(line);
    if (!found && line.starts_with("ptxas ")) {
        // The line that ptxas may give is of the PTX, which the user does not see.
        const std::size_t place = line.substr(0, line.find(':')).find("; ");
        found = read_severity(line.substr(place == std::string_view::npos ? 6 : place + 2));
        message.stage = Stage::back_end;
    } else if (!found && line.starts_with("nvrtc: ")) {
        found = read_severity(line.substr(7));
        message.stage = Stage::command_line;
    } else if (!found) {
        constexpr std::string_view at_end = "At end of source: ";
        found = read_severity(line.substr(line.starts_with(at_end) ? at_end.size() : 0));
    }
    if (!found && !(found = read_gcc_located(line))) {
        return std::nullopt;
    }
    message.diagnostic = std::move(*found);
    return message;
}

// These would be untrue once jitkiln has added or removed a message.
bool is_summary(std::string_view line) {
    return contains(line, " detected in the compilation of \"") ||
           line.starts_with("Compilation terminated") || line == "compilation terminated." ||
           line.starts_with("Remark: The warnings") ||
           line.ends_with("Ptx assembly aborted due to errors");
}

void add_detail(Message& message, std::string_view line, std::string_view previous) {
    constexpr std::size_t indent = 2;
    if (trim(line) == "^" && message.source_line.empty() && previous.size() >= indent &&
        line.size() > indent) {
        message.source_line = previous.substr(indent);
        message.column = line.find('^') - std::min(indent, line.find('^'));
    }
}

} // namespace

bool Message::says(std::string_view part) const {
    return contains(diagnostic.text, part);
}

std::string_view Message::quoted(std::size_t index) const {
    const std::vector<std::string_view> parts =
        split(diagnostic.text, stage == Stage::back_end ? '\'' : '"');
    return 2 * index + 2 < parts.size() ? parts[2 * index + 1] : std::string_view();
}

bool is_odd_name(std::string_view name) {
    return name.starts_with('-') || name.starts_with(' ') || contains(name, ": ") ||
           escaped(name) != name;
}

Messages read_messages(std::string log, const FileNames& files) {
    // While the log is read, a mark stands for each name. The longer of two alike comes first.
    const auto mark_of = [](std::size_t index) { return fmt::format("\x01{}\x02", index); };
    std::vector<const std::string*> marked;
    for (auto file = files.rbegin(); file != files.rend(); ++file) {
        if (replace_all(log, file->first, mark_of(marked.size()))) {
            marked.push_back(&file->second);
        }
    }
    Messages messages;
    std::string_view previous;
    for (const std::string_view line : split(log, '\n')) {
        if (trim(line).empty() || (!line.starts_with(' ') && is_summary(line))) {
            continue;
        }
        if (line.starts_with(' ') && !messages.empty()) {
            add_detail(messages.back(), line, previous);
        } else if (std::optional<Message> message = read_first_line(line)) {
            messages.push_back(std::move(*message));
        } else {
            messages.emplace_back().diagnostic.severity = JITKILN_SEVERITY_NOTE;
        }
        messages.back().printed.append(line) += '\n';
        previous = line;
    }
    for (Message& message : messages) {
        for (std::size_t i = 0; i < marked.size(); ++i) {
            for (std::string* text : {&message.printed, &message.diagnostic.file,
                                      &message.diagnostic.text, &message.source_line}) {
                replace_all(*text, mark_of(i), *marked[i]);
            }
        }
    }
    return messages;
}

Messages errors_in(const Messages& messages) {
    Messages errors;
    std::ranges::copy_if(messages, std::back_inserter(errors), &Message::is_error);
    return errors;
}

std::string located(const Diagnostic& diagnostic) {
    return diagnostic.file.empty()
               ? diagnostic.text
               : fmt::format("{}({}): {}", diagnostic.file, diagnostic.line, diagnostic.text);
}

Message make_message(jitkiln_severity severity, std::string text, std::string file,
                     std::uint32_t line) {
    Message message;
    message.printed =
        fmt::format("{}: {}: {}\n", file.empty() ? "jitkiln" : fmt::format("{}({})", file, line),
                    severity == JITKILN_SEVERITY_ERROR     ? "error"
                    : severity == JITKILN_SEVERITY_WARNING ? "warning"
                                                           : "note",
                    text);
    message.diagnostic = {std::move(file), line, severity, std::move(text)};
    return message;
}

std::string log_of(const Messages& messages) {
    std::string log;
    for (const Message& message : messages) {
        log += message.printed;
    }
    return valid_utf8(log);
}

std::vector<Diagnostic> diagnostics_of(const Messages& messages) {
    std::vector<Diagnostic> diagnostics;
    for (const Message& message : messages) {
        if (!message.diagnostic.text.empty()) {
            diagnostics.push_back(message.diagnostic);
            diagnostics.back().text = valid_utf8(message.diagnostic.text);
        }
    }
    return diagnostics;
}

Error compile_error(std::string_view source_name, const Messages& messages,
                    const std::vector<std::string>& advice) {
    constexpr std::size_t most_shown = 5;
    std::string text = fmt::format("cannot compile '{}':", source_name);
    std::size_t errors = 0;
    for (const Message& message : messages) {
        if (message.is_error() && ++errors <= most_shown) {
            // The name of the file may hold a line feed.
            const std::size_t end = message.printed.find('\n', message.diagnostic.file.size());
            text += '\n' + message.printed.substr(0, end);
        }
    }
    if (errors == 0) {
        text += fmt::format("\n{}", trim(log_of(messages)));
    } else if (errors > most_shown) {
        text += fmt::format("\nand {} more errors, which are in the log", errors - most_shown);
    }
    Messages all = messages;
    for (const std::string& line : advice) {
        text += '\n' + line;
        all.push_back(make_message(JITKILN_SEVERITY_NOTE, line));
    }
    Error error(JITKILN_ERROR_COMPILE, valid_utf8(text));
    error.log = log_of(all);
    error.diagnostics = diagnostics_of(all);
    return error;
}

} // namespace kiln
