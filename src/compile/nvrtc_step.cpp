// The compile of a source by NVRTC, with the headers and names that nvcc would supply.
#include "base/text.hpp"
#include "compile/advice.hpp"
#include "compile/differences.hpp"
#include "compile/embedded_files.hpp"
#include "compile/encoding.hpp"
#include "compile/front_end.hpp"
#include "compile/nvrtc_run.hpp"
#include "compile/precompile.hpp"
#include "compile/prelude.hpp"
#include "compile/signature.hpp"
#include "compile/standard_headers.hpp"
#include "toolkit/nvrtc.hpp"

#include <algorithm>
#include <utility>

namespace kiln {
namespace {

constexpr const char* preamble_name = "jitkiln-preamble";

void check_architecture(const nvrtc::Library& compiler, Architecture target) {
    if (std::ranges::binary_search(compiler.architectures, target.number)) {
        return;
    }
    std::vector<std::string> names;
    names.reserve(compiler.architectures.size());
    for (const std::uint32_t number : compiler.architectures) {
        names.push_back(Architecture{number, '\0', target.is_virtual}.name());
    }
    fail(JITKILN_ERROR_UNSUPPORTED, "NVRTC {} cannot compile for {}; it supports {}",
         cuda_version_text(compiler.version), target.name(), join(names, ", "));
}

// NVRTC hands the name to its front end as an argument. The folder counts, for quoted includes.
std::string usable_name(const std::string& name) {
    if (!is_odd_name(name)) {
        return name;
    }
    const std::string folder = name.substr(0, name.rfind('/') + 1);
    return fmt::format("{}{}jitkiln-source.cu", folder.starts_with('/') ? "" : "./", folder);
}

class Nvrtc final : public FrontEnd, HeaderRules {
public:
    Nvrtc(const Toolkit& toolkit, const CompileRequest& request, SeenTexts& texts, FileTrace& trace)
        : toolkit_(toolkit), request_(request), texts_(texts), trace_(trace),
          version_(nvrtc::load(toolkit).version), prelude_(texts, request),
          name_(usable_name(request.name)) {
        trace_file_calls_of(toolkit.nvrtc);
        FileRecord& files = trace.record();
        files.plant(std::string(epilogue_path), {});
        for (const auto& [name, text] : request.exact ? Headers() : standard_headers()) {
            files.plant(std::string(standard_folder) + name, text);
        }
        // NVRTC finds these by their very names. As files, they find each other by relative ones.
        for (const auto& [name, text] : texts.memory_headers()) {
            const bool is_saved = request.saved.contains(name);
            files.plant(name,
                        headers_[name] = is_saved ? Blob(with_name(request, name, text)) : text);
        }
        offer_system_headers(texts.source().view());
        if (!request.exact) {
            more_options_ = {"-default-device", "-device-int128", "-diag-warn=1097"};
        }
    }

    RunOutput run(RunGoal goal, Questions& questions) override {
        RunOutput output = run_once(goal, questions);
        if (output.succeeded && renames_users_function(goal, output) &&
            prelude_.stop_renaming_math()) {
            note(Doubt::tolerable, "NVRTC's pow and isnan have other types than nvcc's, and "
                                   "jitkiln's cannot stand in beside the source's own");
            output = run_once(goal, questions);
        }
        return output;
    }

    bool adapt(const Messages& errors) override {
        if (request_.exact || errors.empty() || errors[0].stage != Stage::front_end) {
            return false;
        }
        const auto any_says = [&](std::string_view part) {
            return std::ranges::any_of(errors,
                                       [&](const Message& error) { return error.says(part); });
        };
        // The host's library works in any dialect, and libcu++ does not.
        bool changed = any_says("requires at least C++") && !std::exchange(raises_dialect_, true);
        // NVRTC wants this for an annotation on a lambda even inside a kernel, and nvcc does not.
        changed |= any_says("annotation on lambda") &&
                   more_options_.insert("-Xcudafe=--extended-lambda").second;
        changed |= any_says("--device-float128") && more_options_.insert("-device-float128").second;
        changed |= prelude_.adapt(errors);
        // An undefined name is not the prelude's doing.
        return changed ||
               (!errors[0].says("is undefined") && errors[0].diagnostic.file != expression_file &&
                prelude_.withdraw_all(errors));
    }

    Messages judge(RunGoal goal, const RunOutput& output, const Questions& questions,
                   CompileResult& result) override {
        result.front_end_reason = "nothing in the source needs nvcc";
        if (request_.exact) {
            result.front_end_reason = "the program asks for exact NVRTC behaviour";
            return {};
        }
        // NVRTC 12.4 lets this through, and later ones do not.
        if (const auto excess = excess_static_shared(result.reflection);
            excess && version_ < 12090 && request_.architecture.suffix == '\0') {
            throw compile_error(request_.name, {make_message(JITKILN_SEVERITY_ERROR, *excess)}, {});
        }
        if (raises_dialect_) {
            const Messages notes{make_message(
                JITKILN_SEVERITY_NOTE,
                "compiled as C++17, since the standard headers of this toolkit need that")};
            result.log = log_of(notes);
            result.diagnostics = diagnostics_of(notes);
            note(Doubt::tolerable, "NVRTC's standard headers need C++17");
        }
        if (!prelude_.has_host_integers() && !texts_.use(nvrtc_macro)) {
            note(Doubt::tolerable, "under NVRTC this source makes int64_t a long long");
        }
        result.doubt = doubt_from_warnings(output.messages, texts_);
        for (const Doubt& doubt :
             {doubt_from_texts(texts_, request_.options, given_, trace_.record()), doubt_}) {
            add_doubt(result.doubt, doubt.weight, doubt.cause);
        }
        if (request_.options.has("-default-device")) {
            return {};
        }
        if (const auto& helper = questions.guesses().exported_helper; helper && goal.relocatable) {
            add_doubt(result.doubt, Doubt::tolerable, *helper);
        }
        return find_host_code(goal, questions);
    }

    std::vector<std::string> advise(const Messages& errors) const override {
        return advise_on_source(errors, toolkit_, request_, texts_);
    }

private:
    RunOutput run_once(RunGoal goal, Questions& questions) {
        questions_ = &questions;
        const NvrtcInput input = input_for(goal);
        for (const std::string& word : input.options) {
            if (makes_nvrtc_use_files(word)) {
                trace_.record().forbid_caching(
                    fmt::format("the option '{}' makes NVRTC use files of its own", word));
            }
        }
        NvrtcOutput output = run_precompiled(input);
        if (contains(output.log, fmt::format("open source file \"{}", planted_folder))) {
            trace_.record().forbid_caching("jitkiln cannot follow the file calls of " +
                                           toolkit_.nvrtc);
        }
        for (const std::string_view name : renamed_math) {
            replace_all(output.log, fmt::format("__jitkiln_{}", name), name);
        }
        return {output.succeeded,
                read_messages(std::move(output.log), file_names(request_, texts_)), output.image,
                goal.format == JITKILN_FORMAT_PTX ? std::string(output.image.view()) : output.ptx,
                std::move(output.lowered_names)};
    }

    NvrtcOutput run_precompiled(const NvrtcInput& input) {
        const auto with_rules_apart = [&](FileTrace& trace, const auto& use) {
            SeenTexts texts(toolkit_, request_, trace.record());
            Nvrtc twin(toolkit_, request_, texts, trace);
            twin.prelude_ = prelude_;
            use(static_cast<HeaderRules&>(twin));
        };
        // A precompiled header goes by the disk, which the request's old copies of files hide.
        const bool has_includes =
            request_.files_as_they_were.empty() &&
            (has_word(texts_.source().view(), "include") || !request_.options.pre_includes.empty());
        return run_nvrtc_precompiled({toolkit_, input, preamble_name, trace_, *this,
                                      request_.exact ? "exact" : prelude_.state(), with_rules_apart,
                                      has_includes, request_.options.records_directory,
                                      first_seen_});
    }

    NvrtcInput input_for(RunGoal goal) const {
        const Definitions definitions = definitions_of(request_.options);
        const bool is_renamed = name_ != request_.name || request_.saved.contains(request_.name);
        NvrtcInput input{name_,
                         is_renamed ? with_name(request_, request_.name, texts_.source())
                                    : std::string(texts_.source().view()),
                         headers_,
                         options_for(goal),
                         questions_->expressions(),
                         goal.format};
        input.text +=
            questions_->has_epilogue() ? fmt::format("\n\n#include \"{}\"", epilogue_path) : "";
        input.text += '\n';
        input.options.insert(input.options.end(), definitions.words.begin(),
                             definitions.words.end());
        input.headers[probe_header] = Blob(std::string(embedded_file(probe_header)));
        input.headers[preamble_name] = Blob(fmt::format(
            "{}#include <{}>\n{}\n{}{}", request_.exact ? "" : prelude_.text(), probe_header,
            request_.preamble, definitions.text, pre_includes_of(request_.options)));
        return input;
    }

    std::vector<std::string> options_for(RunGoal goal) const {
        const CompileOptions& options = request_.options;
        std::vector<std::string> words{fmt::format("-include={}", preamble_name)};
        const auto add_each = [&](std::string_view option, const auto& values) {
            for (const std::string& value : values) {
                words.push_back(fmt::format("{}{}", option, value));
            }
        };
        add_each("", options.unknown);
        add_each("-Xptxas=", options.ptxas);
        add_each("-Xcudafe=", options.cudafe);
        add_each("-I=", include_paths());
        // Warnings tell what NVRTC ignores, so they are dropped only afterwards.
        for (const NamedOption& option : options.others) {
            if (option.name != "-w" && !more_options_.contains(option.name)) {
                words.push_back(option.word());
            }
        }
        add_each("", more_options_);
        if (!options.dialect.empty()) {
            words.push_back("-std=" + (raises_dialect_ ? "c++17" : options.dialect));
        }
        for (const auto& [is_wanted, name] :
             {std::pair(options.relaxed_constexpr, "__CUDACC_RELAXED_CONSTEXPR__"),
              std::pair(options.extended_lambda, "__CUDACC_EXTENDED_LAMBDA__")}) {
            if (is_wanted && std::ranges::count(options.macros, name, &MacroOption::name) == 0) {
                words.push_back(fmt::format("-D{}", name));
            }
        }
        if (prelude_.replaces_move()) {
            words.emplace_back("--builtin-move-forward=false");
        }
        const Architecture target = request_.architecture;
        words.push_back(
            "-arch=" +
            (goal.format == JITKILN_FORMAT_CUBIN ? target.as_real() : target.as_virtual()).name());
        if (goal.relocatable) {
            words.emplace_back(goal.format == JITKILN_FORMAT_LTO_IR ? "-dlto" : "-rdc=true");
        }
        // NVRTC has had a cache since 12.9, for which it starts the driver.
        if (version_ >= 12090) {
            words.emplace_back("-no-cache");
        }
        return words;
    }

    // The host's C library comes last, as it does for gcc, since NVRTC cannot read it.
    std::vector<std::string> include_paths() const {
        std::vector<std::string> paths = request_.options.include_paths;
        paths.insert(paths.end(), request_.options.system_paths.begin(),
                     request_.options.system_paths.end());
        const auto hosts =
            std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) {
                return path != "/usr/include" && path != "/usr/include/";
            });
        auto place =
            paths.insert(hosts, toolkit_.include_paths.begin(), toolkit_.include_paths.end());
        if (!request_.exact) {
            paths.emplace(place, standard_folder.substr(0, standard_folder.size() - 1));
        }
        return paths;
    }

    bool is_in_memory(const std::string& path) override {
        if (const auto header = texts_.memory_headers().find(path);
            header != texts_.memory_headers().end()) {
            offer_system_headers(texts_.add(path, header->second).view());
        }
        return path == name_ || path == preamble_name || path == probe_header ||
               path.starts_with("__nv_");
    }

    Blob prepare(const std::string& path, const Blob& bytes) override {
        if (path == epilogue_path) {
            return Blob(questions_->write_epilogue());
        }
        if (path.starts_with(standard_folder)) {
            return given_.emplace_back(
                prelude_.standard_header(path.substr(standard_folder.size()), bytes));
        }
        const std::size_t known = texts_.all().size();
        Blob text = texts_.add(path, bytes);
        if (texts_.all().size() > known) {
            offer_system_headers(text.view());
        }
        return request_.exact ? text : adapt_cuda_header(path, text, prelude_.has_host_integers());
    }

    void offer_system_headers(std::string_view text) {
        // These lines hold no more than names, so the rest of a large library is not looked at.
        for (std::size_t at = 0; !request_.exact && (at = text.find('#', at)) < text.size(); ++at) {
            const std::string_view line = text.substr(at, text.find('\n', at) - at).substr(0, 200);
            for (const std::string_view name : included_names(line)) {
                const std::string header(name.substr(1));
                if (is_host_system_header(header) && !standard_headers().contains(header)) {
                    trace_.record().plant(std::string(standard_folder) + header, Blob("\n"));
                }
            }
        }
    }

    // Only a name that other code can link to, or that the host looks up, has to keep its spelling.
    bool renames_users_function(RunGoal goal, const RunOutput& output) const {
        const auto may_be_declared = [&](std::string_view name) {
            return std::ranges::any_of(texts_.all(), [&](const SeenText& seen) {
                return !texts_.is_in_nvrtc_library(seen.path) && declares(seen, name);
            });
        };
        return !request_.exact && std::ranges::any_of(renamed_math, [&](std::string_view name) {
            return (goal.format == JITKILN_FORMAT_LTO_IR ||
                    contains(output.ptx, fmt::format("__jitkiln_{}", name))) &&
                   may_be_declared(name);
        });
    }

    // Whether the name is ever anything but a function that is called.
    static bool declares(const SeenText& seen, std::string_view name) {
        const Tokens tokens =
            has_word(seen.text.view(), name) ? read_tokens(seen.text.view()) : Tokens();
        for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
            if (tokens[i].text == name && tokens[i - 1].text != "::" &&
                (tokens[i + 1].text != "(" ||
                 (tokens[i - 1].kind == Token::word && tokens[i - 1].text != "return"))) {
                return true;
            }
        }
        return false;
    }

    // -default-device lets helpers do without an annotation, but would also make device code of the
    // host's variables and launches. Where there may be some, a run without it tells.
    Messages find_host_code(RunGoal goal, const Questions& questions) {
        const bool may_have_functions =
            std::ranges::any_of(texts_.all(), [&](const SeenText& seen) {
                return !texts_.is_in_nvrtc_library(seen.path) &&
                       (find_main(seen) || find_launch(seen));
            });
        if (!may_have_functions && !questions.has_unannotated_variable()) {
            return {};
        }
        more_options_.erase("-default-device");
        more_options_.insert("-Xcudafe=--error_limit=10000");
        Questions same = questions;
        Messages errors =
            errors_in(run_once({JITKILN_FORMAT_PTX, goal.relocatable}, same).messages);
        std::erase_if(errors, [&](const Message& error) {
            return texts_.is_in_nvrtc_library(error.diagnostic.file) ||
                   error.diagnostic.file.starts_with(planted_folder) ||
                   !(error.says("host variable") ||
                     (may_have_functions && error.says("host function")));
        });
        for (Message& error : errors) {
            const Diagnostic place = error.diagnostic;
            error = make_message(JITKILN_SEVERITY_ERROR,
                                 fmt::format("this {} has no __device__, so it is host-only code",
                                             error.says("host variable") ? "variable" : "function"),
                                 place.file, place.line);
        }
        return errors;
    }

    void note(Doubt::Weight weight, const char* why) {
        add_doubt(doubt_, weight, {"", 0, JITKILN_SEVERITY_ERROR, why});
    }

    const Toolkit& toolkit_;
    const CompileRequest& request_;
    SeenTexts& texts_;
    FileTrace& trace_;
    std::uint32_t version_;
    Prelude prelude_;
    std::string name_;
    std::map<std::string, Blob> headers_;
    std::set<std::string> more_options_;
    bool raises_dialect_ = false;
    Questions* questions_ = nullptr; // of the run under way
    std::vector<Blob> given_;        // the standard headers that NVRTC has read
    Doubt doubt_;
    std::set<Digest> first_seen_;
};

} // namespace

CompileResult compile_with_nvrtc(const Toolkit& toolkit, const CompileRequest& request,
                                 FileTrace& trace) {
    check_architecture(nvrtc::load(toolkit), request.architecture);
    SeenTexts texts(toolkit, request, trace.record());
    Nvrtc nvrtc(toolkit, request, texts, trace);
    constexpr std::size_t kernels_in_headers = 8;
    const bool has_headers = texts.use("include") || !request.options.pre_includes.empty();
    return compile(nvrtc, request, texts,
                   Questions(request, texts, has_headers ? kernels_in_headers : 0));
}

std::optional<Diagnostic> find_sign_of_host_code(const CompileRequest& request) {
    const SeenText source{request.name, request.text};
    std::optional<Diagnostic> sign = find_main(source);
    // Relocatable code may launch from a kernel.
    return sign || request.relocatable || request.format == JITKILN_FORMAT_LTO_IR
               ? sign
               : find_launch(source);
}

} // namespace kiln
