#include "compile/plan.hpp"

#include "base/file.hpp"
#include "base/text.hpp"
#include "compile/cccl.hpp"
#include "compile/computed_includes.hpp"
#include "compile/respell.hpp"
#include "compile/signature.hpp"
#include "toolkit/nvrtc.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

constexpr const char* preamble_name = "jitkiln-preamble";

bool has_old_libcudacxx(const Toolkit& toolkit, std::uint32_t nvrtc_version) {
    return nvrtc_version < 12090 &&
           std::any_of(toolkit.include_paths.begin(), toolkit.include_paths.end(),
                       [](const std::string& path) {
                           return is_directory(path +
                                               "/cuda/std/detail/libcxx/include/__type_traits");
                       });
}

bool any_says(const Messages& errors, std::string_view part) {
    return std::any_of(errors.begin(), errors.end(),
                       [&](const Message& error) { return error.says(part); });
}

bool mend_host_code(Plan& plan, const Messages& errors) {
    bool changed = plan.host_code.mend(errors, plan.sources);
    if (std::any_of(errors.begin(), errors.end(), is_explicit_host_error)) {
        changed |= plan.prelude.hide_host_annotation();
    }
    for (const std::string& name : plan.host_code.take_launched(plan.sources)) {
        plan.names.guess(name);
    }
    if (changed && errors.size() >= 100) {
        plan.more_options.insert(no_error_limit);
    }
    return changed;
}

bool default_to_device(Plan& plan, const Messages& errors) {
    return std::any_of(errors.begin(), errors.end(), is_host_code_error) &&
           !plan.options->has("-default-device") &&
           plan.more_options.insert("-default-device").second;
}

// NVRTC wants this for an annotation on a lambda even inside a kernel, where nvcc does not.
bool allow_annotated_lambdas(Plan& plan, const Messages& errors) {
    return any_says(errors, "annotation on lambda") &&
           plan.more_options.insert("-Xcudafe=--extended-lambda").second;
}

// The host's library works in any dialect, and libcu++ does not.
bool raise_dialect(Plan& plan, const Messages& errors) {
    return any_says(errors, "requires at least C++") && !std::exchange(plan.raises_dialect, true);
}

bool allow_float128(Plan& plan, const Messages& errors) {
    return any_says(errors, "--device-float128") &&
           plan.more_options.insert("-device-float128").second;
}

// NVRTC declares the device runtime only for relocatable code.
bool make_relocatable(Plan& plan, const Messages& errors) {
    const bool is_needed = std::any_of(errors.begin(), errors.end(), [&](const Message& error) {
        return error.says("Unresolved extern function") || error.says("Undefined reference to") ||
               error.says("kernel launch") ||
               (error.says("is undefined") && error.quoted().starts_with("cuda") &&
                is_host_library_name(error.quoted()));
    });
    return is_needed && !std::exchange(plan.relocatable, true);
}

bool mend_names(Plan& plan, const Messages& errors) {
    return plan.names.mend(errors);
}

constexpr Remedy all_remedies[] = {
    {[](Plan& plan, const Messages& errors) { return plan.prelude.add_missed_header(errors); },
     false, false},
    {raise_dialect, false, false},
    {mend_cccl_includes, false, false},
    {[](Plan& plan, const Messages& errors) { return plan.prelude.withdraw_clashes(errors); }, true,
     false},
    {[](Plan& plan, const Messages& errors) { return respell(errors, plan.sources); }, true, false},
    {[](Plan& plan, const Messages& errors) { return plan.prelude.add_missing(errors); }, true,
     false},
    {[](Plan& plan, const Messages& errors) { return plan.prelude.replace_move(errors); }, true,
     false},
    {allow_annotated_lambdas, false, false},
    {mend_host_code, false, false},
    {default_to_device, false, false},
    {allow_float128, true, false},
    {make_relocatable, true, true},
    {mend_names, false, true},
    {[](Plan& plan, const Messages&) { return plan.host_code.leave_out_bodies(plan.sources); },
     true, false},
    {[](Plan& plan, const Messages& errors) { return plan.prelude.withdraw_all(errors); }, true,
     false},
};

} // namespace

Plan::Plan(const Toolkit& toolkit, const CompileRequest& request, const NvrtcOptions& options)
    : request(&request), options(&options), nvrtc_version(nvrtc::load(toolkit).version),
      old_libcudacxx(!request.exact && has_old_libcudacxx(toolkit, nvrtc_version)),
      sources(toolkit, request, options), prelude(sources, request, options),
      names(request.names, request.names_are_optional), format(request.format),
      relocatable(request.relocatable || request.format == JITKILN_FORMAT_LTO_IR) {
    names.guess_kernels(sources, !request.exact);
    for (const std::string& variable : request.variables) {
        names.ask_if_const(variable);
    }
    if (!request.exact && !options.has("-device-int128")) {
        more_options.insert("-device-int128");
    }
}

NvrtcInput Plan::input() const {
    NvrtcInput input;
    input.name = request->name;
    input.format = format;
    input.options.push_back(fmt::format("-include={}", preamble_name));
    for (const std::string& word : options->words) {
        input.options.push_back(raises_dialect && word.starts_with("-std=") ? "-std=c++17" : word);
    }
    input.options.insert(input.options.end(), more_options.begin(), more_options.end());
    const Architecture target = request->architecture;
    input.options.push_back(
        "-arch=" +
        (format == JITKILN_FORMAT_CUBIN ? target.as_real() : target.as_virtual()).name());
    if (relocatable) {
        input.options.emplace_back(format == JITKILN_FORMAT_LTO_IR ? "-dlto" : "-rdc=true");
    }
    // NVRTC has had a cache since 12.9, for which it starts the driver.
    if (nvrtc_version >= 12090) {
        input.options.emplace_back("-no-cache");
    }

    std::string preamble = request->exact ? "" : prelude.fill(input, old_libcudacxx);
    input.headers[probe_header] = standard_headers().at(probe_header);
    if (sources.uses("JITKILN_MAX_SHARED_BYTES")) {
        preamble += "#define __JITKILN_SEES_MAX_SHARED_BYTES\n"; // for the request's preamble
    }
    preamble += fmt::format("#include <{}>\n{}\n", probe_header, request->preamble);
    preamble += request->exact ? "" : computed_include_macros;
    preamble += options->definitions;
    if (!options->pre_includes.empty()) {
        preamble += fmt::format("#include <{}>\n", pre_includes_name);
    }
    input.headers[preamble_name] = Blob(std::move(preamble));
    sources.fill(input, old_libcudacxx);
    names.fill(input);
    return input;
}

std::span<const Remedy> remedies() {
    return all_remedies;
}

} // namespace kiln
