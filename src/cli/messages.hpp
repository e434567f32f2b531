#pragma once

#include <jitkiln/jitkiln.hpp>

namespace cli {

/// Writes to stderr. The library may say one thing in its log, in an error's message, in the
/// compiler's output and in a diagnostic, and again for each target; the user reads it once.
class Messages {
public:
    void message(jitkiln_severity severity, std::string_view text);
    void error(const jitkiln::Error& error);
    void warnings(const jitkiln::Binary& binary);

private:
    void compiler_output(const std::string& log,
                         const std::vector<jitkiln::Diagnostic>& diagnostics);
    bool has_shown(std::string_view text) const;
    void show(std::string_view line);

    std::string shown_;
    std::vector<std::string> messages_;
};

} // namespace cli
