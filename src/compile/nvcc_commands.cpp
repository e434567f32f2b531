#include "compile/nvcc_commands.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace kiln {
namespace {

// These mean nothing to nvcc, which does what they ask anyway or has no such help to turn off.
constexpr std::string_view nvrtc_only_options =
    " default-device device-int128 device-float128 no-cache no-source-include minimal"
    " builtin-move-forward builtin-initializer-list pch pch-dir pch-verbose pch-messages"
    " create-pch use-pch instantiate-templates-in-pch w ";

std::vector<std::string> options_for_nvcc(const CompileOptions& options) {
    std::vector<std::string> words = options.unknown;
    for (const NamedOption& option : options.others) {
        words.push_back(option.word());
    }
    if (!options.dialect.empty()) {
        words.push_back("-std=" + options.dialect);
    }
    std::erase_if(words, [](std::string_view word) {
        word = word.substr(0, word.find('='));
        word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
        return contains(nvrtc_only_options, fmt::format(" {} ", word));
    });
    for (const std::string& word : words) {
        if (!is_plain_word(word) || contains(word, "/") || !word.starts_with('-')) {
            fail(JITKILN_ERROR_COMPILE, "the option '{}' cannot be given to nvcc", word);
        }
    }
    return words;
}

std::vector<std::string> shell_words(std::string_view line) {
    std::vector<std::string> words(1);
    bool is_quoted = false;
    for (const char letter : line) {
        if (letter == '"') {
            is_quoted = !is_quoted;
        } else if (letter == ' ' && !is_quoted) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

// Without the program, and without each of `options` and the value after it.
std::vector<std::string> arguments_of(const std::vector<std::string>& words,
                                      std::string_view options) {
    std::vector<std::string> kept;
    for (std::size_t i = 1; i < words.size(); ++i) {
        if (contains(options, fmt::format(" {} ", words[i]))) {
            ++i;
        } else if (!words[i].starts_with("-I") && words[i] != "source.cu" &&
                   !contains(words[i], "tmpxft_") && words[i] != "--gen_module_id_file") {
            kept.push_back(words[i]);
        }
    }
    return kept;
}

} // namespace

NvccCommands read_nvcc_commands(std::string_view printed, const Nvcc& nvcc) {
    NvccCommands commands;
    std::map<std::string, std::string, std::less<>> variables;
    for (std::string_view line : split(printed, '\n')) {
        line = line.starts_with("#$ ") ? line.substr(3) : "";
        const std::vector<std::string> words = shell_words(line);
        if (const std::string_view name = first_word(line);
            line.substr(name.size()).starts_with('=')) {
            variables[std::string(name)] = trim(line.substr(name.size() + 1));
        } else if (std::ranges::count(words, "-E") > 0) {
            commands.preprocessor.words = arguments_of(words, " -o -isystem -include ");
        } else if (!words.empty() && words[0].ends_with("cicc")) {
            commands.cicc.words = arguments_of(
                words, " -o --orig_src_file_name --orig_src_path_name --include_file_name"
                       " --module_id_file_name --gen_c_file_name --stub_file_name"
                       " --gen_device_file_name ");
        } else if (!words.empty() && words[0].ends_with("ptxas")) {
            commands.ptxas.words = arguments_of(words, " -o ");
        }
    }
    const std::string here = variables["_HERE_"];
    const std::string cicc =
        variables.contains("CICC_PATH") ? variables["CICC_PATH"] : variables["TOP"] + "/nvvm/bin";
    const std::string libdevice = variables["NVVMIR_LIBRARY_DIR"];
    for (const auto& [command, program] :
         {std::pair(&commands.preprocessor, nvcc.host_compiler),
          std::pair(&commands.cicc, cicc + "/cicc"), std::pair(&commands.ptxas, here + "/ptxas")}) {
        if (command->words.empty()) {
            fail(JITKILN_ERROR_UNSUPPORTED, "cannot tell how {} runs {}; it printed:\n{}",
                 nvcc.path, file_name(program), printed);
        }
        command->words.insert(command->words.begin(), program);
        commands.tools.push_back(program);
    }
    commands.cicc.environment = {"NVVMIR_LIBRARY_DIR=" + libdevice};
    commands.tools.insert(commands.tools.end(),
                          {nvcc.path, here + "/nvcc.profile", libdevice + "/libdevice.10.bc"});
    return commands;
}

NvccCommands ask_nvcc(const CompileRequest& request, bool relocatable,
                      const ScratchFolder& folder) {
    const Nvcc& nvcc = request.nvcc;
    // The tools read dozens of variables, none of which the cache would know of.
    const std::string path = fmt::format("PATH={}:{}", parent_path(nvcc.host_compiler),
                                         environment("PATH").value_or("/usr/bin:/bin"));
    const std::string temporary = "TMPDIR=" + folder.path();
    Command ask{{nvcc.path, "--dryrun", "-cubin", "source.cu",
                 "-arch=" + request.architecture.as_real().name(),
                 fmt::format("-rdc={}", relocatable),
                 fmt::format("-ccbin={}", file_name(nvcc.host_compiler)),
                 // What these two allow, NVRTC always allows.
                 "--expt-relaxed-constexpr", "--extended-lambda", "-Wno-deprecated-gpu-targets"},
                {path, temporary},
                {folder.hold()}};
    const std::vector<std::string> options = options_for_nvcc(request.options);
    ask.words.insert(ask.words.end(), options.begin(), options.end());
    const CommandOutput output = run_command(ask);
    if (!output.succeeded) {
        const std::size_t last = output.printed.rfind("\n#$ ");
        fail(JITKILN_ERROR_COMPILE, "cannot compile '{}' with {}:\n{}", request.name, nvcc.path,
             trim(output.printed.substr(
                 last == std::string::npos ? 0 : output.printed.find('\n', last + 1))));
    }
    NvccCommands commands = read_nvcc_commands(output.printed, nvcc);
    for (Command* command : {&commands.preprocessor, &commands.cicc, &commands.ptxas}) {
        command->environment.insert(command->environment.end(), {path, temporary});
        command->inherited = {folder.hold()};
    }
    return commands;
}

} // namespace kiln
