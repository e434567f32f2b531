#include "support.hpp"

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

kiln::CompileRequest request(const std::string& text, std::vector<std::string> options) {
    kiln::CompileRequest made;
    made.name = "kernel.cu";
    made.text = kiln::Blob(text);
    made.options = kiln::read_compile_options(kiln::read_command_line(options), false);
    made.architecture = {90};
    return made;
}

kiln::CompileResult compiled(const kiln::CompileRequest& request) {
    kiln::FileTrace trace(std::filesystem::current_path());
    return kiln::compile(toolkit(), request, trace);
}

std::string error_of(const kiln::CompileRequest& request) {
    try {
        compiled(request);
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
