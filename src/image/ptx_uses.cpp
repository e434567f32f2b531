#include "image/ptx_uses.hpp"

#include "image/ptx_tokens.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace kiln {
namespace {

using NameSet = std::unordered_set<std::string_view>;
using NameGraph = std::unordered_map<std::string_view, std::vector<std::string_view>>;

/// Adds all the names that the graph leads to.
void add_reachable(NameSet& names, const NameGraph& graph) {
    std::vector<std::string_view> pending(names.begin(), names.end());
    while (!pending.empty()) {
        const auto next = graph.find(pending.back());
        pending.pop_back();
        for (std::size_t i = 0; next != graph.end() && i < next->second.size(); ++i) {
            if (names.insert(next->second[i]).second) {
                pending.push_back(next->second[i]);
            }
        }
    }
}

/// Follows the addresses of variables through the registers of a function. One that goes anywhere
/// but into a load may be written through. The order of instructions is ignored, which can only
/// find more.
class DefinitionReader {
public:
    DefinitionReader(const PtxDefinition& definition, const NameSet& known)
        : tokens_(Bytes("the PTX", definition.text)), known_(known) {
        while (!tokens_.at_end()) {
            definition.is_body ? read_statement() : note_name(tokens_.take());
        }
        // An initializer stores addresses, and a function can return one through a register.
        if (!definition.is_body || definition.passes_registers) {
            escapes.insert(named.begin(), named.end());
        } else if (!named.empty()) {
            add_reachable(escapes, operands_);
        }
    }

    std::set<std::string_view> named; // of those that are known
    NameSet escapes;
    bool has_barrier = false;

private:
    void note_name(std::string_view word) {
        if (known_.contains(word)) {
            named.insert(word);
        }
    }

    void read_statement() {
        if (tokens_.peek() == ".loc" || tokens_.peek() == ".file") {
            tokens_.skip_line();
            return;
        }
        const std::string_view word = tokens_.take();
        if (word == "@") {
            tokens_.take_if("!");
            tokens_.take();
        } else if (word != "{" && word != "}" && word != ";" && !tokens_.take_if(":")) {
            has_barrier |= (word == "bar" || word == "barrier") && tokens_.peek() != ".warp";
            read_operands(word);
        }
    }

    void read_operands(std::string_view opcode) {
        constexpr std::string_view harmless[] = {"ld", "ldu", "prefetch", "setp", "isspacep"};
        constexpr std::string_view arithmetic[] = {"mov", "cvta", "cvt", "add", "sub",
                                                   "mad", "and",  "or",  "selp"};
        // No instruction has more, and text that is not PTX must not cost quadratic time.
        constexpr std::size_t most_results = 8;
        const bool is_harmless = std::ranges::count(harmless, opcode) != 0;
        const bool is_arithmetic = std::ranges::count(arithmetic, opcode) != 0;
        std::vector<std::string_view> results;
        bool is_result = is_arithmetic;
        for (std::size_t depth = 0; !tokens_.take_if(";");) {
            const std::string_view word = tokens_.take();
            depth += word == "{" ? 1 : 0;
            depth -= word == "}" ? 1 : 0;
            is_result &= word != "," || depth > 0;
            if (std::string_view("{}[](),+-.").find(word.front()) != std::string_view::npos) {
                continue;
            }
            note_name(word);
            if (is_result) {
                results.push_back(word);
            } else if (is_arithmetic && results.size() <= most_results) {
                for (const std::string_view result : results) {
                    operands_[result].push_back(word);
                }
            } else if (!is_harmless) {
                escapes.insert(word);
            }
        }
    }

    PtxTokens tokens_;
    const NameSet& known_;
    NameGraph operands_; // that each register is computed from
};

/// Gives the functions that have a barrier in themselves, or in a function that they reach.
NameSet read_definitions(const Ptx& ptx, std::vector<Use>& uses) {
    NameSet known;
    for (const PtxVariable& variable : ptx.variables) {
        known.insert(variable.name);
    }
    for (const PtxDefinition& definition : ptx.definitions) {
        known.insert(definition.name);
    }
    NameSet with_barrier;
    NameGraph users;
    for (const PtxDefinition& definition : ptx.definitions) {
        const DefinitionReader reader(definition, known);
        for (const std::string_view name : reader.named) {
            uses.push_back(
                {std::string(definition.name), std::string(name), reader.escapes.contains(name)});
            users[name].push_back(definition.name);
        }
        if (reader.has_barrier) {
            with_barrier.insert(definition.name);
        }
    }
    add_reachable(with_barrier, users);
    return with_barrier;
}

bool has_writable_variable(const Ptx& ptx, const Reflection& reflection) {
    NameSet variables;
    for (const SymbolInfo& symbol : reflection.symbols) {
        if (symbol.space == JITKILN_SPACE_MANAGED) {
            return true;
        }
        if (symbol.space == JITKILN_SPACE_GLOBAL) {
            variables.insert(symbol.lowered_name);
        }
    }
    for (const LinkSymbol& symbol : ptx.linkage.symbols) {
        if (!symbol.is_weak && variables.contains(symbol.name)) {
            return true;
        }
    }
    NameSet uninitialized;
    for (const PtxVariable& variable : ptx.variables) {
        if (variable.initializer.empty()) {
            uninitialized.insert(variable.name);
        }
    }
    return std::ranges::any_of(reflection.uses, [&](const Use& use) {
        return variables.contains(use.used) && (use.may_write || uninitialized.contains(use.used));
    });
}

} // namespace

void read_instructions(const Ptx& ptx, Reflection& reflection) {
    try {
        const NameSet with_barrier = read_definitions(ptx, reflection.uses);
        for (KernelInfo& kernel : reflection.kernels) {
            kernel.barriers = with_barrier.contains(kernel.lowered_name) ? 1 : 0;
        }
    } catch (const Error&) {
        // Instructions of an unknown form are for ptxas to judge, and may do anything.
        reflection.uses.clear();
        for (const SymbolInfo& symbol : reflection.symbols) {
            reflection.uses.push_back({"", symbol.lowered_name, true});
        }
        for (KernelInfo& kernel : reflection.kernels) {
            kernel.barriers = 1;
        }
    }
    reflection.has_writable_state |= has_writable_variable(ptx, reflection);
}

} // namespace kiln
