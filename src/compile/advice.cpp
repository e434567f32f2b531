#include "compile/advice.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "compile/standard_headers.hpp"
#include "image/host_libraries.hpp"

#include <algorithm>
#include <functional>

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
    return fmt::format("Add the folder of '{}' with -I. ", name);
}

std::string about_host_code(const Message& error) {
    const std::string& file = error.diagnostic.file;
    if (contains(file, "cub/device/") || contains(file, "cub/cub.cuh") ||
        (error.says("Device") && error.says("cub")) || contains(error.source_line, "cub::Device")) {
        return "CUB's device-wide algorithms are host-only. In a kernel, include cub/block/... or "
               "cub/warp/... and use those.";
    }
    if (contains(file, "thrust/") || error.says("namespace \"thrust")) {
        return "This part of Thrust needs nvcc, or is host-only. In a kernel, use <algorithm> "
               "and <numeric>, or "
               "cub/block/... and cub/warp/....";
    }
    if (std::string hint = error.says("is undefined") ? host_library_hint(error.quoted()) : "";
        !hint.empty()) {
        return fmt::format("'{}' is host-only; {}.", error.quoted(), hint);
    }
    if (is_host_code_error(error) || error.says("exception handling")) {
        return "This is host-only code. Mark it __device__ if kernels use it.";
    }
    if (error.says("incomplete type \"cuda::std::")) {
        return "This type of std is host-only, or else it needs its header.";
    }
    if (error.says("namespace \"std\" has no member")) {
        return fmt::format("'std::{}' is host-only, or else it needs its header: kernels have as "
                           "much of std as the toolkit's libcu++ has.",
                           error.quoted(1));
    }
    return {};
}

std::string about_lacking_headers(const Toolkit& toolkit, const SeenTexts& texts) {
    std::set<std::string> lacking;
    for (const SeenText& seen : texts.all()) {
        for (std::string_view name : included_names(seen.text.view())) {
            name.remove_prefix(1);
            const auto has_it = [&](const std::string& folder) {
                return is_file(fmt::format("{}/cuda/std/{}", folder, name));
            };
            if (is_forwarded_header(name) && !name.starts_with("cst") &&
                std::ranges::none_of(toolkit.include_paths, has_it)) {
                lacking.insert(fmt::format("<{}>", name));
            }
        }
    }
    return lacking.empty()
               ? ""
               : fmt::format("The toolkit in {} does not support {} under NVRTC; a newer one may.",
                             toolkit.root, join({lacking.begin(), lacking.end()}, ", "));
}

std::vector<std::string> first_lines(const Messages& errors,
                                     const std::function<std::string(const Message&)>& about) {
    constexpr std::size_t most = 3;
    std::vector<std::string> advice;
    for (const Message& error : errors) {
        std::string line = advice.size() < most ? about(error) : "";
        if (!line.empty() && std::ranges::count(advice, line) == 0) {
            advice.push_back(std::move(line));
        }
    }
    return advice;
}

} // namespace

bool is_host_code_error(const Message& error) {
    return error.says("in JIT mode") || error.says("host-only code");
}

std::vector<std::string> advise_on_tools(const Messages& errors, const CompileRequest& request) {
    return first_lines(errors, [&](const Message& error) {
        return error.stage == Stage::command_line ? about_option(error, request)
                                                  : about_assembly(error, request);
    });
}

std::vector<std::string> advise_on_source(const Messages& errors, const Toolkit& toolkit,
                                          const CompileRequest& request, const SeenTexts& texts) {
    std::vector<std::string> advice = first_lines(errors, [&](const Message& error) {
        const std::string line = about_host_code(error);
        return line.empty() && error.says("open source file")
                   ? about_missing_file(error.quoted(), toolkit, request.exact)
                   : line;
    });
    const auto is_about_std = [](const Message& error) { return has_word(error.printed, "std"); };
    if (std::ranges::any_of(errors, is_about_std)) {
        advice.push_back(about_lacking_headers(toolkit, texts));
        std::erase(advice, "");
    }
    return advice;
}

} // namespace kiln
