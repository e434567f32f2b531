#include "support.hpp"

#include "build/front_end.hpp"

#include <filesystem>

#ifdef __SANITIZE_ADDRESS__
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
    return "leak:libnvrtc";
}
#endif

namespace test {

const kiln::Toolkit& toolkit() {
    static const kiln::Toolkit found = kiln::find_toolkit(std::nullopt);
    return found;
}

kiln::CompileRequest request(const std::string& text, const std::vector<std::string>& options) {
    kiln::CompileRequest made;
    made.name = "kernel.cu";
    made.text = kiln::Blob(text);
    made.options = kiln::read_compile_options(kiln::read_command_line(options), false);
    made.architecture = {90};
    return made;
}

bool has_nvcc() {
    std::string why_not;
    return kiln::find_nvcc(toolkit(), why_not).has_value();
}

std::vector<jitkiln_front_end> front_ends() {
    std::vector<jitkiln_front_end> all{JITKILN_FRONT_END_NVRTC, JITKILN_FRONT_END_NVCC};
    all.resize(has_nvcc() ? 2 : 1);
    return all;
}

kiln::CompileResult compiled(const kiln::CompileRequest& request, jitkiln_front_end front_end) {
    static const auto compiler = std::make_shared<kiln::Compiler>(build_path("jitkiln-worker"));
    compiler->configure([](kiln::Settings& settings) { settings.cache_mode = JITKILN_CACHE_OFF; });
    kiln::Steps steps(compiler->engine(), {std::filesystem::current_path()});
    return *kiln::compile_sources(steps, {request}, front_end, 1).at(0);
}

std::string error_of(const kiln::CompileRequest& request, jitkiln_front_end front_end) {
    try {
        compiled(request, front_end);
    } catch (const kiln::Error& error) {
        return error.message;
    }
    return "";
}

WorkingFolder::WorkingFolder() : before_(std::filesystem::current_path()) {
    std::filesystem::current_path(path());
}

WorkingFolder::~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
}

} // namespace test
