#include "compile/compile.hpp"

#include "base/text.hpp"
#include "compile/encoding.hpp"
#include "compile/messages.hpp"
#include "compile/options.hpp"
#include "image/image.hpp"
#include "toolkit/nvrtc.hpp"

namespace kiln {

CompileResult compile(const Toolkit& toolkit, const CompileRequest& request,
                      const NvrtcRunner& run) {
    const CompileOptions options = read_compile_options(request.options, request.exact);
    NvrtcInput input{
        request.name,  std::string(request.text.view()), request.headers, options.words, {},
        request.format};
    if (!request.exact) {
        input.text = clean_text(input.text, request.name).value_or(input.text);
    }
    input.headers["jitkiln/preamble"] = Blob(request.preamble + "\n");
    input.options.emplace_back("-include=jitkiln/preamble");
    for (const auto* paths : {&options.include_paths, &toolkit.include_paths}) {
        for (const std::string& path : *paths) {
            input.options.push_back("-I" + path);
        }
    }
    const Architecture target = request.format == JITKILN_FORMAT_CUBIN
                                    ? request.architecture.as_real()
                                    : request.architecture.as_virtual();
    input.options.push_back("-arch=" + target.name());
    if (nvrtc::load(toolkit).version >= 12090) {
        input.options.emplace_back("-no-cache");
    }
    if (request.format == JITKILN_FORMAT_LTO_IR) {
        input.options.emplace_back("-dlto");
    } else if (request.relocatable) {
        input.options.emplace_back("-rdc=true");
    }
    for (const std::string& name : request.names) {
        input.names.push_back(name.starts_with('&') ? name : "&" + name);
    }

    CompileResult result;
    NvrtcOutput output = run ? run(input) : run_nvrtc(toolkit, input);
    if (!output.succeeded && contains(output.log, "Unresolved extern function")) {
        input.options.emplace_back("-rdc=true");
        result.needs_link = true;
        output = run ? run(input) : run_nvrtc(toolkit, input);
    }
    const Messages messages = read_messages(output.log);
    if (!output.succeeded) {
        throw compile_error(request.name, messages, {});
    }
    result.image = output.image;
    result.log = log_of(messages);
    result.diagnostics = diagnostics_of(messages);
    for (std::size_t i = 0; i < request.names.size(); ++i) {
        result.lowered_names[request.names[i]] = output.lowered_names[input.names[i]];
    }
    if (request.format != JITKILN_FORMAT_LTO_IR) {
        result.reflection = reflect({request.name, request.format, result.image});
    }
    return result;
}

} // namespace kiln
