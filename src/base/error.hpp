#pragma once

#include "base/fields.hpp"

#include <fmt/core.h>
#include <jitkiln/jitkiln.h>

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace kiln {

struct Diagnostic {
    std::string file;
    std::uint32_t line = 0;
    jitkiln_severity severity = JITKILN_SEVERITY_ERROR;
    std::string text;
    KILN_FIELDS(file, line, severity, text)
};

/// The one error type: thrown in src/, and caught in capi/.
struct Error : std::exception {
    jitkiln_status status = JITKILN_ERROR_INTERNAL;
    std::string message;
    std::int32_t cuda_code = 0;
    std::string log;
    std::vector<Diagnostic> diagnostics;
    KILN_FIELDS(status, message, cuda_code, log, diagnostics)

    Error() = default;
    Error(jitkiln_status code, std::string text) : status(code), message(std::move(text)) {}
    const char* what() const noexcept override { return message.c_str(); }
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void
fail(jitkiln_status status, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

} // namespace kiln
