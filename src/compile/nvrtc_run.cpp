#include "compile/nvrtc_run.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "toolkit/nvrtc.hpp"

namespace kiln {
namespace {

class Program {
public:
    Program(const nvrtc::Library& api, const NvrtcInput& input) : api_(api) {
        std::vector<const char*> names;
        std::vector<const char*> texts;
        for (const auto& [name, text] : input.headers) {
            names.push_back(name.c_str());
            texts.push_back(text.data());
        }
        check(api_.create_program(&handle_, input.text.c_str(), input.name.c_str(),
                                  static_cast<int>(names.size()), texts.data(), names.data()),
              "take the source");
    }
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() { api_.destroy_program(&handle_); }

    bool compile(const NvrtcInput& input) {
        for (const std::string& name : input.names) {
            check(api_.add_name_expression(handle_, name.c_str()), "take a name expression");
        }
        std::vector<const char*> words;
        words.reserve(input.options.size());
        for (const std::string& word : input.options) {
            words.push_back(word.c_str());
        }
        const nvrtc::Result result =
            api_.compile_program(handle_, static_cast<int>(words.size()), words.data());
        if (result == nvrtc::compilation_failed || result == nvrtc::invalid_option) {
            return false;
        }
        check(result, "compile");
        return true;
    }

    std::string log() const { return text(fetch(api_.get_log_size, api_.get_log)); }

    std::string image(jitkiln_format format) const {
        switch (format) {
        case JITKILN_FORMAT_PTX:
            return text(fetch(api_.get_ptx_size, api_.get_ptx));
        case JITKILN_FORMAT_LTO_IR:
            return fetch(api_.get_lto_ir_size, api_.get_lto_ir);
        default:
            return fetch(api_.get_cubin_size, api_.get_cubin);
        }
    }

    const char* lowered_name(const std::string& expression) const {
        const char* name = nullptr;
        api_.get_lowered_name(handle_, expression.c_str(), &name);
        return name;
    }

private:
    template <class GetSize, class Get>
    std::string fetch(GetSize get_size, Get get) const {
        std::size_t size = 0;
        std::string bytes;
        if (get_size(handle_, &size) == nvrtc::success && size > 0) {
            bytes.resize(size);
            if (get(handle_, bytes.data()) != nvrtc::success) {
                bytes.clear();
            }
        }
        return bytes;
    }

    static std::string text(std::string bytes) {
        std::erase(bytes, '\0');
        return bytes;
    }

    void check(nvrtc::Result result, std::string_view doing) const {
        if (result == nvrtc::success) {
            return;
        }
        Error error(result == nvrtc::out_of_memory     ? JITKILN_ERROR_OUT_OF_MEMORY
                    : result == nvrtc::builtins_failed ? JITKILN_ERROR_NO_TOOLKIT
                                                       : JITKILN_ERROR_COMPILE,
                    fmt::format("NVRTC could not {}: {}", doing, api_.get_error_string(result)));
        if (handle_ != nullptr) {
            error.log = log();
            error.message += error.log.empty() ? "" : "\n" + error.log;
        }
        throw error;
    }

    const nvrtc::Library& api_;
    nvrtc::Program handle_ = nullptr;
};

} // namespace

NvrtcOutput run_nvrtc(const Toolkit& toolkit, const NvrtcInput& input) {
    Program program(nvrtc::load(toolkit), input);
    NvrtcOutput output;
    output.succeeded = program.compile(input);
    output.log = program.log();
    if (output.succeeded) {
        output.image = Blob(program.image(input.format));
        if (input.format == JITKILN_FORMAT_CUBIN) {
            output.ptx = program.image(JITKILN_FORMAT_PTX);
        }
        for (const std::string& expression : input.names) {
            if (const char* name = program.lowered_name(expression)) {
                output.lowered_names[expression] = name;
            }
        }
    }
    return output;
}

bool makes_nvrtc_use_files(std::string_view option) {
    option = trim(option);
    option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
    return contains(" pch create-pch use-pch time fdevice-time-trace ",
                    fmt::format(" {} ", option.substr(0, option.find_first_of("= "))));
}

} // namespace kiln
