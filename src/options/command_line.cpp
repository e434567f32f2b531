#include "options/command_line.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <deque>
#include <filesystem>
#include <optional>
#include <utility>

namespace kiln {
namespace {

enum class Takes {
    nothing,
    value,   // after '=', or in the next word
    attached // that, or straight after the short name, as in -Ipath
};

struct Spelling {
    std::string_view short_name;
    std::string_view long_name;
    Takes takes;
    OptionUse use;
};

using enum Takes;
using enum OptionUse;

constexpr Spelling spellings[] = {
    {"-arch", "--gpu-architecture", value, whole_build},
    {"-code", "--gpu-code", value, whole_build},
    {"-gencode", "--generate-code", value, whole_build},
    {"-rdc", "--relocatable-device-code", value, whole_build},
    {"-dc", "--device-c", nothing, whole_build},
    {"-dw", "--device-w", nothing, whole_build},
    {"-dlto", "--dlink-time-opt", nothing, whole_build},
    {"-lto", "--lto", nothing, whole_build},
    {"-ewp", "--extensible-whole-program", nothing, whole_build},
    {"-l", "--library", attached, whole_build},
    {"-L", "--library-path", attached, whole_build},
    {"-Xnvlink", "--nvlink-options", value, whole_build},

    {"-D", "--define-macro", attached, translated},
    {"-U", "--undefine-macro", attached, translated},
    {"-I", "--include-path", attached, translated},
    {"-isystem", "--system-include", attached, translated},
    {"-include", "--pre-include", value, translated},
    {"-std", "--std", value, translated},
    {"-Xptxas", "--ptxas-options", value, translated},
    {"-Xcudafe", "--cudafe-options", value, translated},
    {"-Xcompiler", "--compiler-options", value, translated},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", nothing, translated},
    {"-extended-lambda", "--extended-lambda", nothing, translated},
    {"-expt-extended-lambda", "--expt-extended-lambda", nothing, translated},
    {"-Werror", "--Werror", value, translated},
    {"-Wno-deprecated-declarations", "--Wno-deprecated-declarations", nothing, translated},
    {"-res-usage", "--resource-usage", nothing, translated},
    {"-ftemplate-depth", "--ftemplate-depth", value, translated},
    {"-default-stream", "--default-stream", value, translated},
    {"-optf", "--options-file", value, translated},

    {"-G", "--device-debug", nothing, nvrtc},
    {"-lineinfo", "--generate-line-info", nothing, nvrtc},
    {"-dopt", "--dopt", value, nvrtc},
    {"-Ofc", "--Ofast-compile", value, nvrtc},
    {"-maxrregcount", "--maxrregcount", value, nvrtc},
    {"-ftz", "--ftz", value, nvrtc},
    {"-prec-sqrt", "--prec-sqrt", value, nvrtc},
    {"-prec-div", "--prec-div", value, nvrtc},
    {"-fmad", "--fmad", value, nvrtc},
    {"-use_fast_math", "--use_fast_math", nothing, nvrtc},
    {"-extra-device-vectorization", "--extra-device-vectorization", nothing, nvrtc},
    {"-jtd", "--jump-table-density", value, nvrtc},
    {"-device-stack-protector", "--device-stack-protector", value, nvrtc},
    {"-frandom-seed", "--frandom-seed", value, nvrtc},
    {"-split-compile", "--split-compile", value, nvrtc},
    {"-brief-diag", "--brief-diagnostics", value, translated},
    {"-opt-info", "--optimization-info", value, nvrtc},
    {"-w", "--disable-warnings", nothing, nvrtc},
    {"-restrict", "--restrict", nothing, nvrtc},
    {"-default-device", "--device-as-default-execution-space", nothing, nvrtc},
    {"-device-int128", "--device-int128", nothing, nvrtc},
    {"-no-cache", "--no-cache", nothing, nvrtc},
    {"-no-source-include", "--no-source-include", nothing, nvrtc},
    {"-diag-error", "--diag-error", value, nvrtc},
    {"-diag-suppress", "--diag-suppress", value, nvrtc},
    {"-diag-warn", "--diag-warn", value, nvrtc},

    // The last group has no bearing on device code: it is for the host, or for nvcc's own files.
    {"-O", "--optimize", attached, host_only},
    {"-m", "--machine", value, host_only},
    {"-x", "--x", value, host_only},
    {"-t", "--threads", value, host_only},
    {"-o", "--output-file", value, host_only},
    {"-odir", "--output-directory", value, host_only},
    {"-ccbin", "--compiler-bindir", value, host_only},
    {"-arbin", "--archiver-binary", value, host_only},
    {"-cudart", "--cudart", value, host_only},
    {"-cudadevrt", "--cudadevrt", value, host_only},
    {"-Xlinker", "--linker-options", value, host_only},
    {"-Xarchive", "--archive-options", value, host_only},
    {"-Xfatbin", "--fatbin-options", value, host_only},
    {"-compress-mode", "--compress-mode", value, host_only},
    {"-ldir", "--libdevice-directory", value, host_only},
    {"-target-dir", "--target-directory", value, host_only},
    {"-hls", "--host-linker-script", value, host_only},
    {"-keep-dir", "--keep-dir", value, host_only},
    {"-MF", "--dependency-output", value, host_only},
    {"-MT", "--dependency-target-name", value, host_only},
    {"-ftemplate-backtrace-limit", "--ftemplate-backtrace-limit", value, host_only},
    {"-split-compile-extended", "--split-compile-extended", value, host_only},
    {"-static-global-template-stub", "--static-global-template-stub", value, host_only},
    {"-device-entity-has-hidden-visibility", "--device-entity-has-hidden-visibility", value,
     host_only},
};

// nvcc's flags of that last group, and those of the host compiler that build systems mix in.
constexpr std::string_view host_flags =
    " -g --debug -pg --profile -c --compile -cubin --cubin -ptx --ptx -fatbin --fatbin -shared"
    " --shared -m64 --m64 -v --verbose -keep --keep -save-temps --save-temps -MD -MMD -MP"
    " --generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile -noeh"
    " --no-exceptions -no-compress --no-compress -src-in-ptx --source-in-ptx -use-local-env"
    " --use-local-env -allow-unsupported-compiler --allow-unsupported-compiler -objtemp"
    " --objdir-as-tempdir -nodlink --no-device-link -jobserver --jobserver"
    " -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler"
    " -forward-unknown-to-host-linker --forward-unknown-to-host-linker -forward-unknown-opts"
    " --forward-unknown-opts --Wreorder --Wdefault-stream-launch --Wmissing-launch-bounds"
    " --Wext-lambda-captures-this --Wno-deprecated-gpu-targets -O -fPIC -fpic -fPIE -fpie -pthread"
    " -nohdinitlist --no-host-device-initializer-list -nohdmoveforward "
    "--no-host-device-move-forward"
    " -keep-device-functions --keep-device-functions -noprof --dont-use-profile --no-align-double"
    " -dlink --device-link -link --link -lib --lib -ltoir --ltoir -run --run -r --relocatable-link"
    " -pipe -pedantic -rdynamic"
    " -fno-strict-aliasing -fno-omit-frame-pointer -funroll-loops -g0 -g1 -g2 -g3 -ggdb ";

// The only options that nvcc's host compiler is ever given.
constexpr std::string_view host_type_flags =
    " -funsigned-char -fno-unsigned-char -fsigned-char -fno-signed-char -fshort-enums"
    " -fno-short-enums -fshort-wchar -fno-short-wchar -fpack-struct -funsigned-bitfields"
    " -fsigned-bitfields -fchar8_t -fno-char8_t -mms-bitfields ";
constexpr std::string_view host_macro_flags =
    " -fopenmp -fopenmp-simd -fexceptions -fno-exceptions -frtti -fno-rtti -ffast-math"
    " -ffinite-math-only -fpermissive -fms-extensions -mfma -mf16c -mbmi -mbmi2 -mpopcnt -mlzcnt ";

// NVRTC's options that go to it as they were typed, by their short names.
constexpr std::string_view other_nvrtc_options =
    " -minimal -device-float128 -builtin-move-forward -builtin-initializer-list -err-no -no-err-no"
    " -modify-stack-limit -optix-ir -gen-opt-lto -time -fdevice-syntax-only -fdevice-time-trace"
    " -pch -create-pch -use-pch -pch-dir -pch-verbose -pch-messages -instantiate-templates-in-pch"
    " -version-ident -dQ ";

constexpr std::string_view blanks = " \t\r\n";

bool is_host_flag(std::string_view word) {
    return (word.size() == 3 && word.starts_with("-t") && is_digit(word[2])) ||
           contains(host_flags, fmt::format(" {} ", word)) ||
           host_effect(word) != HostEffect::none ||
           starts_with_any(
               word, {"-W", "-mtune=", "-fvisibility", "-fdiagnostics-", "-fstack-protector"});
}

// -O3 and -lm have a value attached, but -Oops, -lineinfos and -lib are not -O and -l.
bool may_be_attached(const Spelling& spelling, std::string_view rest) {
    if (spelling.short_name == "-O") {
        return rest.size() == 1 || rest == "fast";
    }
    return spelling.short_name != "-l" || !(rest.starts_with("ine") || contains(rest, "=") ||
                                            is_host_flag(fmt::format("-l{}", rest)));
}

struct Match {
    const Spelling* spelling = nullptr;
    std::optional<std::string_view> value;
};

Match match(std::string_view word) {
    const std::size_t end = word.find_first_of("= \t\r\n");
    const std::string_view name = word.substr(0, end);
    for (const Spelling& spelling : spellings) {
        if (name != spelling.short_name && name != spelling.long_name) {
            continue;
        }
        if (end == std::string_view::npos) {
            return {&spelling, std::nullopt};
        }
        return spelling.takes == nothing ? Match{} : Match{&spelling, trim(word.substr(end + 1))};
    }
    for (const Spelling& spelling : spellings) {
        if (spelling.takes == attached && word.starts_with(spelling.short_name)) {
            const std::string_view rest = word.substr(spelling.short_name.size());
            return may_be_attached(spelling, rest) ? Match{&spelling, rest} : Match{};
        }
    }
    return {};
}

std::string_view up_to_blank(std::string_view text) {
    return text.substr(0, text.find_first_of(blanks));
}

bool takes_path(std::string_view name) {
    return name == "-I" || name == "-L" || name == "-isystem" || name == "-include";
}

bool may_hold_blanks(std::string_view name) {
    return takes_path(name) || name == "-D" || name == "-ccbin" || name == "-o" ||
           name.starts_with("-X");
}

// What a value with blanks is, which decides the options that end it.
enum class Holds {
    text,         // a macro or a path
    tool_options, // as in `-Xptxas -v`
    host_options, // as in `-Xcompiler -fPIC -Wall`
    quoted_list,  // as a shell leaves `-Xptxas="-v -O1"`
};

bool ends_value(std::string_view token, Holds holds) {
    const Spelling* known = match(token).spelling;
    if (known == nullptr) {
        const bool is_long = token.starts_with("--") && token.size() > 2 &&
                             std::isalpha(static_cast<unsigned char>(token[2])) != 0;
        return contains(other_nvrtc_options,
                        fmt::format(" {} ", token.substr(0, token.find('=')))) ||
               (holds == Holds::text && is_long) ||
               (holds != Holds::quoted_list && holds != Holds::host_options && is_host_flag(token));
    }
    if (holds == Holds::host_options) {
        return known->use != host_only;
    }
    // The tools have options by these names too.
    const std::string_view name = known->short_name;
    return holds != Holds::quoted_list || !(known->use == host_only || name == "-Werror" ||
                                            name == "-w" || name == "-l" || name == "-L");
}

// The last letter of the quoted or bracketed part that starts at `at`; `at` if there is none.
std::size_t end_of_group(std::string_view text, std::size_t at) {
    const char open = text[at];
    // A bracket that is never closed hides nothing.
    if ((open != '"' && open != '\'' && open != '(') ||
        (open == '(' && text.find(')', at) == std::string_view::npos)) {
        return at;
    }
    const char close = open == '(' ? ')' : open;
    const bool has_escapes = open != '(' && (at == 0 || text[at - 1] != '\\');
    for (std::size_t i = at + 1, depth = 1; i < text.size(); ++i) {
        if (text[i] == close && --depth == 0) {
            return i;
        }
        depth += text[i] == open ? 1 : 0;
        i += has_escapes && text[i] == '\\' ? 1 : 0;
    }
    return open == '(' ? text.rfind(')') : at;
}

// The blank at which a word that holds several options is parted, if it has one.
std::size_t end_of_first_option(std::string_view word) {
    const std::string_view first = up_to_blank(word);
    if (first.size() == word.size()) {
        return std::string_view::npos;
    }
    const auto [spelling, given] = match(first);
    if (spelling != nullptr ? !may_hold_blanks(spelling->short_name) : is_host_flag(first)) {
        return first.size();
    }
    Holds holds = Holds::text;
    if (spelling != nullptr && spelling->short_name.starts_with("-X")) {
        holds = given                                  ? Holds::quoted_list
                : spelling->short_name == "-Xcompiler" ? Holds::host_options
                                                       : Holds::tool_options;
    }
    // What follows a bare name is its value, whatever it looks like.
    const bool is_bare = spelling != nullptr && !given;
    for (std::size_t i = is_bare ? word.find_first_not_of(blanks, first.size()) : 0;
         i < word.size(); i = end_of_group(word, i) + 1) {
        if (contains(blanks, word.substr(i, 1)) && word.substr(i + 1).starts_with('-') &&
            ends_value(up_to_blank(word.substr(i + 1)), holds)) {
            return i;
        }
    }
    return std::string_view::npos;
}

// Whether C++ could go on with `rest` after `definition`, as in `m -w` or `2 * --x`. An option with
// a '=' would assign to a difference.
bool may_continue_macro(std::string_view definition, std::string_view rest) {
    const std::string_view next = up_to_blank(rest);
    const char last = definition.back();
    const bool after_operand =
        std::isalnum(static_cast<unsigned char>(last)) != 0 || contains("_)]>\"'", {&last, 1});
    return contains(definition, "=") && (!contains(next, "=") || contains(next, "==")) &&
           !(after_operand && next.starts_with("--"));
}

// Whether there is a file or folder whose name goes on from `path` into `rest`.
bool may_continue_path(const std::string& directory, std::string_view path_and_rest,
                       std::size_t path_size) {
    const std::string_view text = path_and_rest.substr(0, PATH_MAX);
    for (std::size_t end = path_size; end < text.size();) {
        end = std::min(text.find_first_of(blanks, end + 1), text.size());
        std::error_code ignored;
        if (std::filesystem::exists(std::filesystem::path(directory) / text.substr(0, end),
                                    ignored)) {
            return true;
        }
    }
    return false;
}

class WordReader {
public:
    WordReader(const std::vector<std::string>& words, bool exact, const std::string& directory)
        : words_(words.begin(), words.end()), exact_(exact), directory_(directory) {
        for (const std::string& word : words) {
            if (word.find('\0') != std::string::npos) {
                fail(JITKILN_ERROR_INVALID_ARGUMENT, "the option '{}' holds a NUL byte",
                     word.c_str());
            }
        }
    }

    std::vector<Option> read() {
        std::vector<Option> options;
        while (!words_.empty()) {
            const std::string_view word = next_word();
            if (!word.empty()) {
                options.push_back(read_option(word));
            }
        }
        return options;
    }

private:
    std::string_view take() {
        const std::string_view word = words_.front();
        words_.pop_front();
        return exact_ ? word : trim(word);
    }

    std::string_view next_word() {
        const std::string_view word = take();
        const std::size_t end = exact_ ? std::string_view::npos : end_of_first_option(word);
        if (end == std::string_view::npos) {
            return word;
        }
        second_reading_ = check_readings(word, end);
        words_.push_front(word.substr(end));
        last_was_split_ = true;
        return trim(word.substr(0, end));
    }

    std::optional<Refusal> check_readings(std::string_view word, std::size_t end) const {
        const std::string_view rest = trim(word.substr(end));
        const auto [spelling, value] = match(trim(word.substr(0, end)));
        if (!value || value->empty()) {
            return std::nullopt;
        }
        const std::string_view name = spelling->short_name;
        const bool is_path = takes_path(name);
        const std::string_view whole = word.substr(value->data() - word.data());
        if (name == "-D" ? !may_continue_macro(*value, rest)
                         : !is_path || !may_continue_path(directory_, whole, value->size())) {
            return std::nullopt;
        }
        const std::string_view next = up_to_blank(rest);
        Refusal reading{
            std::string(first_word(next.substr(next.starts_with("--") ? 2 : 1))),
            fmt::format(
                "the option '{} {}' can be read in two ways: '{}' may be another option, or a "
                "part of the value. Give each option as a word of its own; for one value, "
                "give '{}' and the value as two words",
                trim(word.substr(0, end)), next, next, name)};
        // Nearly all code has the names of one letter.
        if (is_path || reading.word.size() == 1) {
            throw Error(JITKILN_ERROR_INVALID_ARGUMENT, reading.message);
        }
        return reading;
    }

    Option read_option(std::string_view word) {
        const bool was_split = std::exchange(last_was_split_, false);
        const Match found = match(word);
        Option option;
        option.words.emplace_back(word);
        option.second_reading = std::exchange(second_reading_, {});
        if (found.spelling == nullptr || is_bare_host_flag(word)) {
            option.use = is_host_flag(word) ? host_only : unknown;
            return option;
        }
        option.name = found.spelling->short_name;
        option.use = found.spelling->use;
        if (found.value) {
            option.value = *found.value;
        } else if (found.spelling->takes != nothing) {
            option.value = option.words.emplace_back(next_value(word, was_split));
        }
        return option;
    }

    // The host compiler's -O and -Werror take no value, and nvcc's do.
    bool is_bare_host_flag(std::string_view word) const {
        return (word == "-O" || word == "-Werror") &&
               (words_.empty() || trim(words_.front()).starts_with('-'));
    }

    std::string_view next_value(std::string_view name, bool was_split) {
        if (words_.empty()) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "the option '{}' needs a value after it", name);
        }
        const std::string_view word = take();
        const std::size_t blank = word.find_first_of(blanks);
        if (!was_split || blank == std::string_view::npos) {
            return word;
        }
        words_.push_front(word.substr(blank));
        return word.substr(0, blank);
    }

    std::deque<std::string_view> words_;
    bool exact_;
    const std::string& directory_;
    bool last_was_split_ = false;
    std::optional<Refusal> second_reading_; // of the last word
};

} // namespace

std::string Option::typed() const {
    return join(words, " ");
}

std::vector<Option> read_command_line(const std::vector<std::string>& words, bool exact,
                                      const std::string& directory) {
    return WordReader(words, exact, directory).read();
}

Option include_path_option(const std::string& path) {
    return {"-I", include_path, path, {"-I" + path}};
}

HostEffect host_effect(std::string_view word) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               contains("-_=.+", std::string(1, static_cast<char>(letter)));
    };
    if (!std::ranges::all_of(word, is_plain)) {
        return HostEffect::none;
    }
    const std::string listed = fmt::format(" {} ", word);
    if (contains(host_type_flags, listed) || word.starts_with("-fpack-struct=")) {
        return HostEffect::types;
    }
    const bool names_processor = starts_with_any(
        word, {"-march=", "-mcpu=", "-mavx", "-msse", "-mssse", "-mno-avx", "-mno-sse"});
    return names_processor || contains(host_macro_flags, listed) ? HostEffect::macros
                                                                 : HostEffect::none;
}

bool is_nvrtc_build_option(const Option& option) {
    return option.name == "-arch" || option.name == "-rdc" || option.name == "-dc" ||
           option.name == "-dw" || option.name == "-dlto";
}

std::vector<std::string> split_list(std::string_view value, std::string_view separators) {
    std::vector<std::string> items(1);
    value = unquote(value);
    for (std::size_t i = 0; i < value.size(); ++i) {
        if (value.substr(i).starts_with("\\,")) {
            items.back() += value[++i];
        } else if (contains(separators, value.substr(i, 1))) {
            items.emplace_back();
        } else {
            items.back() += value[i];
        }
    }
    std::erase(items, "");
    return items;
}

std::string_view unquote(std::string_view text) {
    for (const std::string_view quote : {"\\\"", "\"", "'"}) {
        if (text.size() >= 2 * quote.size() && text.starts_with(quote) && text.ends_with(quote)) {
            return text.substr(quote.size(), text.size() - 2 * quote.size());
        }
    }
    return text;
}

} // namespace kiln
