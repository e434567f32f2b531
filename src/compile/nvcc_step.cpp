// The compile of a source by the toolkit's nvcc: gcc's preprocessor, then cicc, then ptxas.
#include "base/limits.hpp"
#include "base/serial.hpp"
#include "base/text.hpp"
#include "compile/differences.hpp"
#include "compile/embedded_files.hpp"
#include "compile/encoding.hpp"
#include "compile/file_server.hpp"
#include "compile/nvcc_commands.hpp"
#include "compile/ptx_answers.hpp"
#include "compile/signature.hpp"

#include <fcntl.h>

#include <algorithm>

namespace kiln {
namespace {

void append(Command& command, const std::vector<std::string>& words) {
    command.words.insert(command.words.end(), words.begin(), words.end());
}

class NvccRun final : public FrontEnd {
public:
    NvccRun(const Toolkit& toolkit, const CompileRequest& request, SeenTexts& texts,
            FileRecord& record)
        : toolkit_(toolkit), request_(request), options_(request.options), texts_(texts),
          record_(record), files_(request, texts, record, [this] { return write_epilogue(); }) {}

    RunOutput run(RunGoal goal, Questions& questions) override {
        questions_ = &questions;
        log_.clear();
        NvccCommands commands = ask_nvcc(request_, goal.relocatable, folder_);
        for (const std::string& tool : commands.tools) {
            record_.note_tool(tool);
        }
        RunOutput output;
        output.succeeded =
            preprocess(std::move(commands.preprocessor)) &&
            translate(std::move(commands.cicc), goal, output) &&
            (goal.format != JITKILN_FORMAT_CUBIN || assemble(std::move(commands.ptxas), output));
        if (contains(log_, "No space left on device")) {
            fail(JITKILN_ERROR_IO, "nvcc has no room in {}:\n{}", folder_.path(), log_);
        }
        output.messages = read_messages(log_, file_names(request_, texts_));
        return output;
    }

    // nvcc's meaning is the right one. A doubt only tells that NVRTC's could be another.
    Messages judge(RunGoal /*goal*/, const RunOutput& /*output*/, const Questions& /*questions*/,
                   CompileResult& result) override {
        result.front_end = JITKILN_FRONT_END_NVCC;
        result.doubt = doubt_from_texts(texts_, options_, {}, record_);
        return {};
    }

private:
    std::string write_epilogue() {
        const std::string guesses = questions_->has_epilogue() ? questions_->write_epilogue() : "";
        return guesses + answer_functions(questions_->expressions());
    }

    std::string read(std::string_view name) const {
        return read_file(folder_.path(name), limits::input_bytes);
    }

    void write(std::string_view name, std::string_view bytes) const {
        const std::string path = folder_.path(name);
        const Descriptor file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
        if (!file || !write_all(file.get(), bytes)) {
            fail(JITKILN_ERROR_IO, "cannot write '{}': {}", path, system_message(errno));
        }
    }

    bool succeeds(const CommandOutput& output) {
        log_ += output.printed;
        return output.succeeded;
    }

    bool preprocess(Command gcc) {
        const Definitions definitions = definitions_of(options_);
        std::erase_if(gcc.words, [&](const std::string& word) {
            return (word == "-D__CUDACC_RELAXED_CONSTEXPR__" && !options_.relaxed_constexpr) ||
                   (word == "-D__CUDACC_EXTENDED_LAMBDA__" && !options_.extended_lambda);
        });
        append(gcc, options_.host);
        if (contains(join(options_.host, " "), "=native")) {
            record_.forbid_caching("its macros depend on this machine's processor");
        }
        append(gcc, definitions.words);
        add_include_paths(gcc);
        const std::string preamble =
            files_.add_file("", fmt::format("{}#include <cuda_runtime.h>\n{}", definitions.text,
                                            fmt::format("#include <{}>\n{}", add_own_macros(),
                                                        pre_includes_of(options_))));
        const std::string source = files_.add_file(
            request_.name.substr(0, request_.name.rfind('/') + 1),
            fmt::format("{}\n\n#include \"{}\"\n",
                        with_name(request_, request_.name, texts_.source()), epilogue_path));
        append(gcc, {"-fno-canonical-system-headers", "-fno-diagnostics-show-caret", "-include",
                     preamble, source, "-o", folder_.path("source.ii")});
        const CommandOutput ran = files_.run(std::move(gcc));
        // The driver survives the death of its child, which must not pass for the source's fault.
        if (contains(ran.printed, "signal terminated program cc1plus")) {
            fail(JITKILN_ERROR_CRASHED, "the preprocessor crashed on '{}':\n{}", request_.name,
                 ran.printed);
        }
        if (!succeeds(ran)) {
            return false;
        }
        std::string text = read("source.ii");
        files_.restore_paths(text, true);
        write("source.ii", text);
        return true;
    }

    std::string add_own_macros() {
        const std::string path = fmt::format("{}preamble", planted_folder);
        record_.plant(
            path, Blob(fmt::format("{}\n{}\n", embedded_file(probe_header), request_.preamble)));
        return path;
    }

    void add_include_paths(Command& gcc) const {
        const auto add = [&](const char* option, const std::string& path) {
            // For gcc, these would start an option or a file of options, or stand for its root.
            append(gcc, {option, path.find_first_of("-@=$") == 0 ? "./" + path : path});
        };
        if (!request_.headers.empty()) {
            add("-I", std::string(FileServer::memory_folder));
        }
        for (const std::string& path : options_.include_paths) {
            add("-I", path);
        }
        for (const std::string& path : options_.system_paths) {
            add("-isystem", path);
        }
        for (const std::string& path : toolkit_.include_paths) {
            add(path.ends_with("/cccl") ? "-isystem" : "-I", path);
        }
    }

    bool translate(Command cicc, RunGoal goal, RunOutput& output) {
        // Names that are private to a source come from these, and must not change from run to run.
        const std::string identity = hash(encode(request_.name, request_.text, options_)).hex();
        append(cicc, {"--orig_src_file_name", "source.cu", "--orig_src_path_name", "/" + identity,
                      "--gen_module_id_file", "--module_id_file_name", folder_.path("source.id"),
                      "--include_file_name", "source.fatbin.c", "--gen_c_file_name",
                      folder_.path("source.c"), "--stub_file_name", folder_.path("stub.c"),
                      "--gen_device_file_name", folder_.path("source.gpu")});
        if (toolkit_.nvrtc.ends_with(".13") && !options_.has("-frandom-seed")) {
            append(cicc, {"--frandom-seed", identity});
        }
        std::ranges::copy_if(options_.cudafe, std::back_inserter(cicc.words), [](const auto& word) {
            return !word.starts_with("--orig_src_path_name");
        });
        append(cicc, {folder_.path("source.ii"), "-o", folder_.path("source.ptx")});
        if (goal.format == JITKILN_FORMAT_LTO_IR) {
            append(cicc, {"-olto", folder_.path("source.ltoir")});
        }
        if (!succeeds(run_command(cicc))) {
            return false;
        }
        output.ptx = read("source.ptx");
        output.answers = read_answers(output.ptx, questions_->expressions());
        // Debug information points into every function.
        if (!options_.has("-G")) {
            output.ptx = without_answer_functions(output.ptx);
        }
        output.image =
            Blob(goal.format == JITKILN_FORMAT_LTO_IR ? read("source.ltoir") : output.ptx);
        return true;
    }

    bool assemble(Command ptxas, RunOutput& output) {
        write("source.ptx", output.ptx);
        append(ptxas, options_.ptxas);
        for (const std::string& word : options_.ptxas) {
            if (contains(word, "-options-file") || word.starts_with("-optf")) {
                record_.forbid_caching(fmt::format("ptxas reads a file for '{}'", word));
            }
        }
        append(ptxas, {folder_.path("source.ptx"), "-o", folder_.path("source.cubin")});
        const bool has_succeeded = succeeds(run_command(ptxas));
        output.image = Blob(has_succeeded ? read("source.cubin") : "");
        return has_succeeded;
    }

    const Toolkit& toolkit_;
    const CompileRequest& request_;
    const CompileOptions& options_;
    SeenTexts& texts_;
    FileRecord& record_;
    ScratchFolder folder_;
    FileServer files_;
    Questions* questions_ = nullptr; // of the run under way
    std::string log_;
};

} // namespace

CompileResult compile_with_nvcc(const Toolkit& toolkit, const CompileRequest& request,
                                FileTrace& trace) {
    SeenTexts texts(toolkit, request, trace.record());
    NvccRun nvcc(toolkit, request, texts, trace.record());
    Questions questions(request, texts, std::nullopt);
    try {
        return compile(nvcc, request, texts, std::move(questions));
    } catch (const Error& error) {
        // NVRTC may still take a source whose options nvcc refuses. That is not worth keeping.
        if (error.status != JITKILN_ERROR_COMPILE || !error.diagnostics.empty()) {
            throw;
        }
        trace.record().forbid_caching("nvcc did not start");
        CompileResult result;
        result.refusal = error;
        return result;
    }
}

} // namespace kiln
