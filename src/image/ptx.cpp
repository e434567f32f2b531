#include "image/ptx.hpp"

#include "base/text.hpp"
#include "image/ptx_tokens.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>
#include <utility>

namespace kiln {
namespace {

constexpr std::uint64_t largest_variable = std::uint64_t{1} << 48U;

std::string_view without_wrapping(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) {
        text.remove_prefix(3);
    }
    return text.substr(0, text.find_last_not_of('\0') + 1);
}

/// The size of a type such as ".u32" or ".f16x2"; 0 for any other directive.
std::uint32_t type_bytes(std::string_view word) {
    const std::size_t digits = word.starts_with(".bf") ? 3 : 2;
    if (word.size() <= digits || std::string_view("bsuf").find(word[1]) == std::string_view::npos) {
        return 0;
    }
    std::uint8_t bits = 0;
    std::from_chars(word.data() + digits, word.data() + word.size(), bits);
    return bits / 8U * (word.ends_with("x2") ? 2 : 1);
}

/// The directives before the name of a variable or parameter.
struct Declarator {
    std::string_view type;
    std::uint32_t element_bytes = 0;
    std::uint32_t lanes = 1;
    std::uint64_t alignment = 0;
    bool is_pointer = false;
    bool is_managed = false;
    bool is_register = false;
};

/// Compilers write .u64 for both pointers and integers, .b32 for anything, and 16-bit integers or
/// two bytes for half precision. They write .u32 for signed integers too.
ValueType param_type(const Declarator& declarator, bool is_array, std::uint64_t size) {
    ValueType type;
    if (declarator.is_pointer) {
        type.kind = JITKILN_KIND_POINTER;
    } else if (is_array || declarator.lanes > 1) {
        type.kind = size == 2 || size == 16 ? JITKILN_KIND_UNKNOWN : JITKILN_KIND_STRUCT;
    } else if (declarator.type == ".f32" || declarator.type == ".f64") {
        type.kind = JITKILN_KIND_FLOAT;
        type.scalar = size == 4 ? JITKILN_SCALAR_FLOAT32 : JITKILN_SCALAR_FLOAT64;
    } else if ((size == 1 || size == 4) &&
               (declarator.type.starts_with(".u") || declarator.type.starts_with(".s"))) {
        type.kind = JITKILN_KIND_INTEGER;
    }
    return type;
}

struct ParamList {
    std::vector<Param> params;
    std::vector<Passed> passed;
    bool has_plain_sizes = true; // no registers, and no array of open size
    bool has_registers = false;
};

enum class Visibility : std::uint8_t { local, external, visible, weak };

class Parser {
public:
    explicit Parser(Bytes text) : tokens_(text) { ptx_.text = text; }

    Ptx parse() {
        read_header();
        while (!tokens_.at_end()) {
            read_statement();
        }
        std::erase_if(ptx_.linkage.symbols, [&](const LinkSymbol& symbol) {
            return !symbol.is_defined &&
                   (defined_.contains(symbol.name) || last_user_.at(symbol.name) == nullptr);
        });
        return std::move(ptx_);
    }

private:
    void read_header() {
        tokens_.expect(".version");
        const std::vector<std::string_view> version = split(tokens_.take(), '.');
        const auto major = parse_ptx_integer(version.front());
        const auto minor = parse_ptx_integer(version.back());
        if (version.size() != 2 || !major || !minor || *major > 999 || *minor > 9) {
            tokens_.damaged("the PTX has no valid .version");
        }
        ptx_.version = static_cast<std::uint32_t>(*major * 10 + *minor);
        tokens_.expect(".target");
        read_target();
        if (ptx_.architecture.number == 0) {
            tokens_.damaged("the .target of the PTX names no architecture");
        }
    }

    void read_target() {
        do {
            const std::string_view word = tokens_.take();
            if (word.starts_with("sm_") || word.starts_with("compute_")) {
                try {
                    ptx_.architecture = Architecture::parse(word).as_virtual();
                } catch (const Error&) {
                    tokens_.damaged("the .target of the PTX names no architecture");
                }
            }
        } while (tokens_.take_if(","));
    }

    void read_statement() {
        if (tokens_.peek() == ".file" || tokens_.peek() == ".loc" || tokens_.peek() == "@") {
            tokens_.skip_line();
            return;
        }
        const Visibility visibility = read_visibility();
        const std::string_view word = tokens_.take();
        if (word == ".entry" || word == ".func") {
            read_function(visibility, word == ".entry");
        } else if (word == ".global" || word == ".const" || word == ".shared") {
            read_variables(visibility, word);
        } else if (word == ".target") {
            read_target();
        } else if (word == ".address_size") {
            tokens_.take_number();
        } else if (word == ".section") {
            tokens_.skip_past("{");
            take_block(nullptr);
        } else if (word == ".alias") {
            read_alias();
        } else if (word.starts_with('.')) {
            tokens_.skip_past(";");
        } else if (word != ";") {
            tokens_.damaged("the PTX has text outside any declaration");
        }
    }

    Visibility read_visibility() {
        if (tokens_.take_if(".extern")) {
            return Visibility::external;
        }
        if (tokens_.take_if(".visible")) {
            return Visibility::visible;
        }
        return tokens_.take_if(".weak") || tokens_.take_if(".common") ? Visibility::weak
                                                                      : Visibility::local;
    }

    void read_alias() {
        const std::string_view name = tokens_.take();
        if (auto declared = forward_.extract(name)) {
            ptx_.linkage.symbols.push_back(std::move(declared.mapped()));
        }
        tokens_.expect(",");
        ptx_.definitions.push_back({name, tokens_.peek()});
        note_use(tokens_.take(), ptx_.linkage.uses[std::string(name)]);
        tokens_.skip_past(";");
    }

    /// Says whether ".managed" was among the attributes.
    bool read_attributes() {
        bool is_managed = false;
        tokens_.expect("(");
        for (std::size_t depth = 1; depth > 0;) {
            const std::string_view word = tokens_.take();
            depth += word == "(" ? 1 : 0;
            depth -= word == ")" ? 1 : 0;
            is_managed |= word == ".managed";
        }
        return is_managed;
    }

    Declarator read_declarator() {
        Declarator result;
        while (tokens_.peek().starts_with('.')) {
            const std::string_view word = tokens_.take();
            if (word == ".align") {
                // After .ptr it is the alignment of what is pointed to.
                const std::uint64_t alignment = tokens_.take_number();
                result.alignment = result.is_pointer ? result.alignment : alignment;
            } else if (word == ".attribute") {
                result.is_managed |= read_attributes();
            } else if (word == ".v2" || word == ".v4" || word == ".v8") {
                result.lanes = word[2] - '0';
            } else if (const std::uint32_t bytes = type_bytes(word)) {
                result.type = word;
                result.element_bytes = bytes;
            }
            result.is_pointer |= word == ".ptr";
            result.is_register |= word == ".reg";
        }
        return result;
    }

    /// The size in bytes of what was just named; 0 for an array of open size.
    std::uint64_t read_extents(const Declarator& declarator) {
        std::uint64_t size = std::uint64_t{declarator.element_bytes} * declarator.lanes;
        while (tokens_.take_if("[")) {
            const std::uint64_t extent = tokens_.peek() == "]" ? 0 : tokens_.take_number();
            tokens_.expect("]");
            if (__builtin_mul_overflow(size, extent, &size) || size > largest_variable) {
                tokens_.damaged("the PTX has an array of an impossible size");
            }
        }
        return size;
    }

    ParamList read_params() {
        ParamList list;
        if (!tokens_.take_if("(") || tokens_.take_if(")")) {
            return list;
        }
        std::uint64_t offset = 0;
        do {
            const Declarator declarator = read_declarator();
            tokens_.take();
            const bool is_array = tokens_.peek() == "[";
            const std::uint64_t size = read_extents(declarator);
            const auto alignment = std::max<std::uint64_t>(
                {1, declarator.alignment,
                 std::uint64_t{declarator.element_bytes} * declarator.lanes});
            offset = (offset + alignment - 1) / alignment * alignment;
            if (alignment > UINT32_MAX || offset + size > UINT32_MAX) {
                tokens_.damaged("the PTX has a parameter of an impossible size");
            }
            list.params.push_back({static_cast<std::uint32_t>(offset),
                                   static_cast<std::uint32_t>(size),
                                   param_type(declarator, is_array, size)});
            const auto bytes = static_cast<std::uint32_t>(size);
            list.passed.push_back({is_array ? bytes : std::max(bytes, 4U), is_array});
            list.has_plain_sizes &= declarator.lanes == 1 && size != 0 && !declarator.is_register;
            list.has_registers |= declarator.is_register;
            offset += size;
        } while (tokens_.take_if(","));
        tokens_.expect(")");
        return list;
    }

    std::array<std::uint32_t, 3> read_dimensions() {
        std::array<std::uint32_t, 3> dimensions{1, 1, 1};
        for (std::uint32_t& dimension : dimensions) {
            dimension = static_cast<std::uint32_t>(tokens_.take_number());
            if (!tokens_.take_if(",")) {
                break;
            }
        }
        return dimensions;
    }

    /// Reads from the end of the parameters, and says whether a body follows.
    bool read_tuning(KernelInfo& kernel) {
        for (;;) {
            const std::string_view word = tokens_.take();
            if (word == "{" || word == ";") {
                return word == "{";
            }
            if (word == ".maxntid" || word == ".reqntid") {
                const auto block = read_dimensions();
                kernel.max_threads = block[0] * block[1] * block[2];
                kernel.required_block = word == ".reqntid" ? block : kernel.required_block;
            } else if (word == ".blocksareclusters") {
                kernel.grid_counts_clusters = true;
            } else if (word == ".reqnctapercluster") {
                kernel.cluster = read_dimensions();
            } else if (word == ".pragma") {
                tokens_.skip_past(";");
            }
        }
    }

    void read_function(Visibility visibility, bool is_kernel) {
        if (tokens_.take_if(".attribute")) {
            read_attributes();
        }
        const ParamList results = read_params();
        const std::string_view name = tokens_.take();
        ParamList list = read_params();
        KernelInfo kernel;
        const bool has_body = read_tuning(kernel);
        LinkSymbol symbol;
        symbol.kind = is_kernel ? LinkSymbol::Kind::kernel : LinkSymbol::Kind::function;
        if (!is_kernel && list.has_plain_sizes && results.has_plain_sizes &&
            results.params.size() < 2) {
            symbol.prototype = {results.passed.empty() ? Passed() : results.passed[0], list.passed};
        }
        add_symbol(std::move(symbol), name, visibility, has_body);
        last_user_.try_emplace(name);
        if (has_body) {
            const std::string_view body =
                take_block(&ptx_.linkage.uses[std::string(is_kernel ? "" : name)]);
            ptx_.definitions.push_back(
                {name, body, true, list.has_registers || results.has_registers});
        }
        if (has_body && is_kernel) {
            kernel.lowered_name = name;
            kernel.params = std::move(list.params);
            ptx_.reflection.kernels.push_back(std::move(kernel));
            ptx_.linkage.has_kernels = true;
        }
    }

    void read_variables(Visibility visibility, std::string_view space) {
        const Declarator declarator = read_declarator();
        do {
            PtxVariable variable{tokens_.take(), declarator.type, declarator.element_bytes, 0, {}};
            const char* const extents = tokens_.peek().data();
            variable.size = read_extents(declarator);
            variable.initializer = tokens_.peek().substr(0, 0);
            variable.rank = std::count(extents, variable.initializer.data(), '[') +
                            (declarator.lanes > 1 ? 1 : 0);
            if (tokens_.take_if("=")) {
                read_initializer(variable);
            }
            // A type of no size is a texture, a surface or a sampler.
            if (declarator.element_bytes != 0 && (space != ".shared" || variable.size != 0)) {
                add_variable(variable, visibility, space, declarator.is_managed);
            }
        } while (tokens_.take_if(","));
        tokens_.expect(";");
    }

    void read_initializer(PtxVariable& variable) {
        const char* start = tokens_.peek().data();
        std::vector<std::string>& uses = ptx_.linkage.uses[""];
        std::uint64_t elements = 1;
        for (std::size_t depth = 0;
             depth > 0 || (tokens_.peek() != ";" && tokens_.peek() != ",");) {
            const std::string_view word = tokens_.take();
            depth += word == "{" ? 1 : 0;
            depth -= word == "}" ? 1 : 0;
            elements += word == "," ? 1 : 0;
            note_use(word, uses);
        }
        variable.initializer = {start, tokens_.peek().data()};
        ptx_.definitions.push_back({variable.name, variable.initializer});
        variable.size = variable.size != 0 ? variable.size : elements * variable.element_bytes;
    }

    void add_variable(const PtxVariable& variable, Visibility visibility, std::string_view space,
                      bool is_managed) {
        LinkSymbol symbol;
        symbol.kind = space == ".const"    ? LinkSymbol::Kind::constant
                      : space == ".global" ? LinkSymbol::Kind::global
                                           : LinkSymbol::Kind::shared;
        symbol.size = variable.size;
        const bool is_defined = visibility != Visibility::external;
        add_symbol(std::move(symbol), variable.name, visibility, is_defined);
        if (is_defined && space != ".shared") {
            const jitkiln_space where = space == ".const" ? JITKILN_SPACE_CONSTANT
                                        : is_managed      ? JITKILN_SPACE_MANAGED
                                                          : JITKILN_SPACE_GLOBAL;
            ptx_.reflection.symbols.push_back(
                {"", std::string(variable.name), variable.size, where});
            ptx_.variables.push_back(variable);
        }
    }

    void add_symbol(LinkSymbol symbol, std::string_view name, Visibility visibility,
                    bool is_defined) {
        if (visibility == Visibility::local && is_defined) {
            ptx_.linkage.hidden.emplace_back(name);
        }
        if (visibility == Visibility::local || (!is_defined && is_supplied_by_cuda(name))) {
            return;
        }
        symbol.name = name;
        symbol.is_defined = visibility != Visibility::external;
        symbol.is_weak = visibility == Visibility::weak;
        if (symbol.is_defined && !is_defined) {
            forward_.emplace(name, std::move(symbol));
        } else if (is_defined || last_user_.try_emplace(name).second) {
            ptx_.linkage.symbols.push_back(std::move(symbol));
        }
        if (is_defined) {
            defined_.insert(name);
        }
    }

    void note_use(std::string_view word, std::vector<std::string>& uses) {
        if (word[0] != '%' && word[0] != '.' && word[0] != ',') {
            const auto found = last_user_.find(word);
            if (found != last_user_.end() && std::exchange(found->second, &uses) != &uses) {
                uses.emplace_back(word);
            }
        }
    }

    /// Reads up to the brace that closes the one just taken.
    std::string_view take_block(std::vector<std::string>* uses) {
        const char* const start = tokens_.peek().data();
        bool starts_statement = true;
        for (std::size_t depth = 1; depth > 0;) {
            const std::string_view word = tokens_.take();
            depth += word == "{" ? 1 : 0;
            depth -= word == "}" ? 1 : 0;
            ptx_.reflection.has_writable_state |= starts_statement && word == ".global";
            starts_statement = word == ";" || word == "{" || word == "}";
            if (uses != nullptr) {
                note_use(word, *uses);
            }
        }
        return {start, tokens_.peek().data()};
    }

    PtxTokens tokens_;
    Ptx ptx_;
    // For each function and .extern variable, the list of uses that it last went into, or null.
    std::unordered_map<std::string_view, const std::vector<std::string>*> last_user_;
    std::unordered_set<std::string_view> defined_;
    std::unordered_map<std::string_view, LinkSymbol> forward_; // that an .alias may define
};

} // namespace

bool is_ptx(std::string_view text) {
    constexpr std::string_view start = ".version";
    PtxTokens tokens(Bytes("", without_wrapping(text)));
    const std::string_view word = tokens.at_end() ? "" : tokens.take();
    if (word.empty() || (word == "/" && tokens.at_end())) {
        return contains(text.substr(0, 80), "// Generated by NVIDIA"); // cut inside its banner
    }
    return word == start || (tokens.at_end() && start.starts_with(word));
}

Ptx read_ptx(Bytes text) {
    const Bytes plain(text.name(), without_wrapping(text.view()));
    if (plain.view().find('\0') != std::string_view::npos) {
        text.damaged("the PTX has a NUL in it, where CUDA would stop reading");
    }
    return Parser(plain).parse();
}

std::uint32_t cuda_version_of_ptx(std::uint32_t ptx_version) {
    const std::uint32_t major = ptx_version / 10;
    const std::uint32_t minor = ptx_version % 10;
    // From PTX 7.0 and CUDA 11.0 the two move in step, but that CUDA 12.6 brought no new PTX.
    if (major < 7) {
        return 0;
    }
    return (major + 4) * 1000 + (major == 8 && minor >= 6 ? minor + 1 : minor) * 10;
}

std::uint32_t ptx_version_of_cuda(std::uint32_t cuda_version) {
    const std::uint32_t major = cuda_version / 1000 - 4;
    const std::uint32_t minor = cuda_version % 1000 / 10;
    return major * 10 + (major == 8 && minor >= 6 ? minor - 1 : minor);
}

} // namespace kiln
