// Compiles the sources in inputs/. Each starts at a line `//// name`, and these lines say more:
//
//   // options: WORDS    as a shell would split them
//   // names: A ; B      name expressions
//   // file: PATH        what follows is this file
//   // error: TEXT       it fails, and the message holds the text
//   // log: TEXT         the log holds the text, or is empty for "none"
//   // kernels: N        and likewise symbols; else there is at least one kernel
//   // kernel names: A ; B   all the kernels, sorted
//   // since: VERSION    an older or partial toolkit may lack something, if the error says so
//   // needs nvcc: TEXT  nvcc compiles it, and with NVRTC alone the error holds the text
//   // prefers nvcc: WHY nvcc compiles it, for this reason, but NVRTC will do
//   // asks nvcc: yes    NVRTC compiles it, but only once nvcc has refused it
//   // nvcc: no          it is written for NVRTC, or counts on more than nvcc gives
#include "support.hpp"
#include "support/tools.hpp"

#include "base/text.hpp"
#include "options/options.hpp"

#include <algorithm>
#include <functional>

namespace {

struct Input {
    std::string name;
    std::map<std::string, std::string> files;
    std::map<std::string, std::string> facts;

    bool has(const std::string& key) const { return facts.contains(key); }
    std::string get(const std::string& key) const { return has(key) ? facts.at(key) : ""; }
};

std::vector<Input> read_inputs(const std::string& kind) {
    const std::string text = test::read(test::source_path("tests/compile/inputs/" + kind + ".cu"));
    std::vector<Input> inputs;
    std::string file;
    for (const std::string_view line : kiln::split(text, '\n')) {
        const std::size_t colon = line.find(": ");
        if (line.starts_with("//// ")) {
            inputs.emplace_back().name = line.substr(5);
            file = "kernel.cu";
        } else if (line.starts_with("// file: ")) {
            file = line.substr(colon + 2);
            inputs.back().files[file] = "";
        } else if (line.starts_with("// ") && colon != std::string_view::npos) {
            inputs.back().facts[std::string(line.substr(3, colon - 3))] = line.substr(colon + 2);
        } else {
            inputs.back().files[file].append(line) += '\n';
        }
    }
    REQUIRE(!inputs.empty());
    return inputs;
}

std::vector<std::string> shell_words(std::string_view line) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (line.substr(i).starts_with("\\\"")) {
            words.back() += line[++i];
        } else if (quote == 0 ? line[i] == '"' || line[i] == '\'' : line[i] == quote) {
            quote = quote == 0 ? line[i] : '\0';
        } else if (line[i] == ' ' && quote == 0) {
            words.emplace_back();
        } else {
            words.back() += line[i];
        }
    }
    std::erase(words, "");
    return words;
}

kiln::CompileResult compile_input(const Input& input, jitkiln_front_end front_end) {
    kiln::CompileRequest request =
        test::request(input.files.at("kernel.cu"), shell_words(input.get("options")));
    const kiln::BuildOptions build = kiln::read_build_options(request.options.typed, false);
    request.architecture = build.targets.empty() ? request.architecture : build.targets[0];
    request.relocatable = build.relocatable;
    if (input.has("names")) {
        for (const std::string_view name : kiln::split(input.facts.at("names"), ';')) {
            request.names.emplace_back(kiln::trim(name));
        }
    }
    kiln::CompileResult result = test::compiled(request, front_end);
    CHECK(result.lowered_names.size() == request.names.size());
    return result;
}

void check_result(const Input& input, const kiln::CompileResult& result) {
    CHECK(input.get("error") == "");
    CHECK(!result.reflection.kernels.empty());
    if (input.has("kernels")) {
        CHECK(result.reflection.kernels.size() == std::stoul(input.get("kernels")));
    }
    if (input.has("kernel names")) {
        std::vector<std::string> names;
        names.reserve(result.reflection.kernels.size());
        for (const kiln::KernelInfo& kernel : result.reflection.kernels) {
            names.push_back(kernel.name);
        }
        std::ranges::sort(names);
        CHECK(kiln::join(names, " ; ") == input.get("kernel names"));
    }
    if (input.has("symbols")) {
        CHECK(result.reflection.symbols.size() == std::stoul(input.get("symbols")));
    }
    if (input.get("log") == "none") {
        CHECK(result.log == "");
    } else if (input.has("log")) {
        CHECK_THAT(result.log, test::has(input.get("log")));
    }
}

void check_with_nvrtc_alone(const Input& input) {
    try {
        check_result(input, compile_input(input, JITKILN_FRONT_END_NVRTC));
        CHECK(!input.has("needs nvcc"));
    } catch (const kiln::Error& error) {
        INFO(error.message);
        REQUIRE((input.has("needs nvcc") || input.has("since")));
        CHECK_THAT(error.message, test::has(input.get("needs nvcc")) && test::has("nvcc"));
    }
}

void check_input(const Input& input) {
    const bool is_for_nvcc = input.has("needs nvcc") || input.has("prefers nvcc");
    if (is_for_nvcc && !input.has("error")) {
        check_with_nvrtc_alone(input);
    }
    if ((is_for_nvcc || input.has("asks nvcc")) && !test::has_nvcc()) {
        return;
    }
    try {
        const kiln::CompileResult result = compile_input(input, JITKILN_FRONT_END_AUTO);
        check_result(input, result);
        INFO(result.front_end_reason);
        CHECK((input.has("since") || is_for_nvcc == (result.front_end == JITKILN_FRONT_END_NVCC)));
        CHECK_THAT(result.front_end_reason, test::has(input.get("prefers nvcc")));
    } catch (const kiln::Error& error) {
        if (input.has("since") && kiln::contains(error.message, "is one of CUDA's headers")) {
            WARN(error.message);
        } else if (input.has("since") && kiln::examine_toolkit(test::toolkit()).nvrtc_version <
                                             std::stoul(input.get("since"))) {
            CHECK_THAT(error.message, test::has("toolkit"));
        } else if (input.has("error")) {
            CHECK_THAT(error.message, test::has(input.get("error")));
        } else {
            FAIL_CHECK(error.message);
        }
    }
}

void for_each_input(const std::string& kind, const std::function<void(const Input&)>& check) {
    for (const Input& input : read_inputs(kind)) {
        DYNAMIC_SECTION(input.name) {
            const test::WorkingFolder folder;
            for (const auto& [name, text] : input.files) {
                folder.write(name, text);
            }
            check(input);
        }
    }
}

} // namespace

TEST_CASE("standard headers compile") {
    for_each_input("headers", check_input);
}

TEST_CASE("names that nvcc supplies need no include, and give way to the source's own") {
    for_each_input("implicit", check_input);
}

TEST_CASE("host code means what it does under nvcc") {
    for_each_input("host_code", check_input);
}

TEST_CASE("what NVRTC would read otherwise than nvcc is cured, or goes to nvcc") {
    for_each_input("differences", check_input);
}

TEST_CASE("options are taken as nvcc takes them") {
    for_each_input("options", check_input);
}

// It checks the inputs and not jitkiln, and takes minutes. Run it after adding some.
TEST_CASE("nvcc accepts the inputs that must compile", "[.nvcc]") {
    const auto check = [](const Input& input) {
        if (input.has("error") || input.has("nvcc")) {
            return;
        }
        std::vector<std::string> words = shell_words(input.get("options"));
        if (!kiln::contains(input.get("options"), "arch")) {
            words.emplace_back("-arch=sm_90");
        }
        if (std::count(words.begin(), words.end(), "-c") == 0) {
            words.emplace_back("-cubin");
        }
        words.insert(words.begin(),
                     {test::find_tool(test::toolkit().root, "nvcc").value(), "kernel.cu"});
        CHECK_NOTHROW(test::run_tool(words));
    };
    for (const char* kind : {"headers", "implicit", "host_code", "differences", "options"}) {
        for_each_input(kind, check);
    }
}
