#include "compile/advice.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "compile/host_code.hpp"
#include "compile/standard_headers.hpp"
#include "image/host_libraries.hpp"
#include "options/command_line.hpp"

#include <algorithm>

namespace kiln {
namespace {

// NVRTC names the option whose value it refuses, but not the value, and not as it was typed.
std::string about_option(const Message& error, const CompileRequest& request) {
    if (error.says("(-arch)")) {
        return fmt::format(
            "NVRTC has no target {}; only some architectures have an 'a' or 'f' form.",
            request.architecture.name());
    }
    const std::vector<Option>& options = request.options.typed;
    const auto refused = std::find_if(options.rbegin(), options.rend(), [&](const Option& option) {
        return error.says(fmt::format("({})", option.name)) ||
               error.says(fmt::format("option {} ", option.words[0]));
    });
    if (refused == options.rend()) {
        return {};
    }
    return fmt::format("NVRTC refuses the option '{}'{}.", refused->typed(),
                       request.exact ? ", and exact NVRTC behaviour translates none" : "");
}

std::string about_assembly(const Message& error, const CompileRequest& request) {
    if (error.says("uses too much shared data")) {
        return "Static __shared__ memory is limited to 48 KB for each block. For more, declare it "
               "extern __shared__ and give its size at the launch.";
    }
    if (error.says("Unknown option")) {
        return "Check the options given with -Xptxas.";
    }
    if (!error.says("not supported on .target") &&
        !error.says("cannot be compiled for architecture")) {
        return {};
    }
    if (error.says("wgmma") || (error.says("setmaxnreg") && request.architecture.number <= 90)) {
        return "This instruction needs the target sm_90a, whose code runs only on compute "
               "capability 9.0. Ask for it with -arch=sm_90a.";
    }
    if (error.says("tcgen05") && request.architecture.number / 10 != 10) {
        return "This instruction needs a target such as sm_100a.";
    }
    if (request.architecture.number < 90 || request.architecture.suffix == 'a') {
        return {};
    }
    return fmt::format(
        "Some instructions need the target sm_{0}a, whose code runs only on that very "
        "architecture. Ask for it with -arch=sm_{0}a.",
        request.architecture.number);
}

std::string about_missing_file(std::string_view name, const Toolkit& toolkit, bool exact) {
    if (exact && standard_headers().contains(std::string(name))) {
        return "Exact NVRTC behaviour has no standard headers.";
    }
    if (name.starts_with("cu") || name.starts_with("thrust/") || name.starts_with("nv/") ||
        name.starts_with("crt/")) {
        return fmt::format("If '{}' is one of CUDA's headers, the toolkit in {} lacks it.", name,
                           toolkit.root);
    }
    return fmt::format("Add the folder of '{}' with -I. If the header is host-only, put its "
                       "#include under #ifndef __CUDACC_RTC__.",
                       name);
}

std::string about_host_code(const Message& error) {
    const std::string& file = error.diagnostic.file;
    if (contains(file, "cub/device/") || contains(file, "cub/cub.cuh") ||
        (error.says("Device") && error.says("cub")) || contains(error.source_line, "cub::Device")) {
        return "CUB's device-wide algorithms are host-only. In a kernel, include cub/block/... or "
               "cub/warp/... and use those.";
    }
    if (contains(file, "thrust/") || error.says("namespace \"thrust")) {
        return "This part of Thrust is host-only with this toolkit. In a kernel, use <algorithm> "
               "and <numeric>, or "
               "cub/block/... and cub/warp/....";
    }
    if (std::string hint = error.says("is undefined") ? host_library_hint(error.quoted()) : "";
        !hint.empty()) {
        return fmt::format("'{}' is host-only; {}.", error.quoted(), hint);
    }
    if (is_host_code_error(error) || error.says("exception handling")) {
        return "This is host-only code. Mark it __device__ if kernels use it, or else put it under "
               "#ifndef __CUDACC_RTC__.";
    }
    const bool is_std = error.says("namespace \"std\" has no member");
    const std::string_view name = error.quoted(is_std ? 1 : 0);
    if ((is_std || error.says("is undefined")) && is_host_library_name(name)) {
        return fmt::format("'{}{}' is host-only, so device code cannot use it. Do that work on the "
                           "host, and pass the result to the kernel.",
                           is_std ? "std::" : "", name);
    }
    if (is_std) {
        return fmt::format("'std::{}' needs its header, or else it is host-only: device code has "
                           "as much of std as the toolkit's libcu++ has.",
                           name);
    }
    return {};
}

std::string about(const Message& error, const Toolkit& toolkit, const CompileRequest& request) {
    if (error.stage == Stage::command_line) {
        return about_option(error, request);
    }
    if (error.stage == Stage::back_end) {
        return about_assembly(error, request);
    }
    std::string advice = about_host_code(error);
    if (advice.empty() && error.says("open source file")) {
        return about_missing_file(error.quoted(), toolkit, request.exact);
    }
    return advice;
}

} // namespace

std::optional<std::string> advise_on_headers(const Messages& errors, const Toolkit& toolkit,
                                             const Sources& sources) {
    const auto is_about_std = [](const Message& error) {
        return error.is_error() && has_word(error.printed, "std");
    };
    std::set<std::string> lacking;
    for (const Sources::Entry& entry : sources.entries()) {
        for (const Include& include : entry.file.directives().includes) {
            const auto has_it = [&](const std::string& folder) {
                return is_file(fmt::format("{}/cuda/std/{}", folder, include.name));
            };
            if (is_forwarded_header(include.name) && !include.name.starts_with("cst") &&
                std::ranges::none_of(toolkit.include_paths, has_it)) {
                lacking.insert(fmt::format("<{}>", include.name));
            }
        }
    }
    if (lacking.empty() || std::ranges::none_of(errors, is_about_std)) {
        return std::nullopt;
    }
    return fmt::format("The toolkit in {} does not support {} in device code; a newer one may.",
                       toolkit.root, join({lacking.begin(), lacking.end()}, ", "));
}

std::vector<std::string> advise(const Messages& errors, const Toolkit& toolkit,
                                const CompileRequest& request) {
    constexpr std::size_t most = 3;
    std::vector<std::string> advice;
    for (const Message& error : errors) {
        std::string line = error.is_error() ? about(error, toolkit, request) : "";
        if (!line.empty() && advice.size() < most &&
            std::count(advice.begin(), advice.end(), line) == 0) {
            advice.push_back(std::move(line));
        }
    }
    return advice;
}

} // namespace kiln
