// SPDX-License-Identifier: Apache-2.0

// The one exception type, and the step from a status to it.
#pragma once

#include "../jitkiln.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace jitkiln {

// These two never change, so an error can be caught by code that was built with another version.
struct Diagnostic {
    std::string file;
    std::string text;
    std::uint32_t line = 0;
    jitkiln_severity severity = JITKILN_SEVERITY_ERROR;
};

class Error : public std::runtime_error {
public:
    Error(jitkiln_status status, const std::string& message)
        : std::runtime_error(message), status_(status) {}

    /// Takes over what a failed call of the C API returned. `error` may be null.
    static Error adopt(jitkiln_status status, jitkiln_error* error) {
        const std::shared_ptr<jitkiln_error> owned(error, jitkiln_error_release);
        Error result(status,
                     error ? jitkiln_error_get_message(error) : jitkiln_status_get_name(status));
        result.error_ = owned;
        return result;
    }

    jitkiln_status status() const noexcept { return status_; }
    const char* status_name() const noexcept { return jitkiln_status_get_name(status_); }
    std::int32_t cuda_code() const noexcept { return jitkiln_error_get_cuda_code(raw()); }
    std::string log() const { return jitkiln_error_get_log(raw()); }
    std::vector<Diagnostic> diagnostics() const;

    /// Null if this header found the fault, and not the library.
    jitkiln_error* raw() const noexcept { return error_.get(); }

private:
    std::shared_ptr<jitkiln_error> error_;
    jitkiln_status status_;
};

inline namespace v1_1 {
namespace detail {

// These two are out of line to keep the code of a launch short.
[[noreturn, gnu::cold, gnu::noinline]] inline void raise(jitkiln_status status,
                                                         jitkiln_error* error) {
    throw Error::adopt(status, error);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse(const char* message) {
    throw Error(JITKILN_ERROR_INVALID_ARGUMENT, message);
}

/// Calls a function of the C API, adding its last argument.
template <class Function, class... Args>
void call(Function function, Args... args) {
    jitkiln_error* error = nullptr;
    if (const jitkiln_status status = function(args..., &error); status != JITKILN_OK) {
        raise(status, error);
    }
}

/// As `call`, for a function whose result is its last argument but one.
template <class Result, class Function, class... Args>
Result get(Function function, Args... args) {
    Result result{};
    detail::call(function, args..., &result);
    return result;
}

/// As `get`, for a struct that starts with its size.
template <class Info, class Function, class... Args>
Info get_info(Function function, Args... args) {
    Info info{};
    info.struct_size = sizeof info;
    detail::call(function, args..., &info);
    return info;
}

template <class Make>
auto collect(std::size_t count, Make make) {
    std::vector<decltype(make(count))> items;
    items.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        items.push_back(make(i));
    }
    return items;
}

inline Diagnostic copy_of(const jitkiln_diagnostic& from) {
    return {from.file, from.text, from.line, from.severity};
}

} // namespace detail
} // namespace v1_1

inline std::vector<Diagnostic> Error::diagnostics() const {
    return detail::collect(jitkiln_error_get_diagnostic_count(raw()), [this](std::size_t i) {
        return detail::copy_of(
            detail::get_info<jitkiln_diagnostic>(jitkiln_error_get_diagnostic, raw(), i));
    });
}

} // namespace jitkiln
