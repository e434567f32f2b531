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

/// Follows the addresses of variables through the registers of each function. One that goes
/// anywhere but into a load may be written through. The order of instructions is ignored, which can
/// only find more.
class InstructionReader {
public:
    explicit InstructionReader(const Ptx& ptx) : tokens_(ptx.text) {
        for (const PtxVariable& variable : ptx.variables) {
            known_.insert(variable.name);
        }
        while (!tokens_.at_end()) {
            read_word();
        }
        add_reachable(with_barrier, users_);
    }

    std::vector<Use> uses;
    NameSet with_barrier; // in themselves, or in a function that they reach

private:
    void read_word() {
        const std::string_view word = tokens_.take();
        if (word == ".entry" || word == ".func") {
            read_function_name();
        } else if (word == ".section") {
            while (tokens_.take() != "}") { // debug data, which names every variable
            }
        } else if (word == ".alias") {
            user_ = tokens_.take();
            read_initializer();
        } else if (word == "=") {
            read_initializer();
        } else if (word == "{") {
            read_body();
            end_user();
        } else if (known_.contains(word)) {
            user_ = word;
        }
        all_escape_ |= word == ".reg"; // a function can return an address through a register
    }

    void skip_parentheses() {
        for (std::size_t depth = tokens_.take_if("(") ? 1 : 0; depth > 0;) {
            const std::string_view word = tokens_.take();
            depth += word == "(" ? 1 : 0;
            depth -= word == ")" ? 1 : 0;
            all_escape_ |= word == ".reg";
        }
    }

    void read_function_name() {
        if (tokens_.take_if(".attribute")) {
            skip_parentheses();
        }
        skip_parentheses();
        user_ = tokens_.take();
        known_.insert(user_);
        skip_parentheses();
    }

    void read_initializer() {
        while (!tokens_.take_if(";")) {
            if (const std::string_view word = tokens_.take(); known_.contains(word)) {
                named_.insert(word);
            }
        }
        all_escape_ = true;
        end_user();
    }

    void read_body() {
        for (std::size_t depth = 1; depth > 0;) {
            if (tokens_.peek() == ".loc" || tokens_.peek() == ".file") {
                tokens_.skip_line();
                continue;
            }
            const std::string_view word = tokens_.take();
            if (word == "{") {
                ++depth;
            } else if (word == "}") {
                --depth;
            } else if (word == "@") {
                tokens_.take_if("!");
                tokens_.take();
            } else if (word != ";" && !tokens_.take_if(":")) {
                if ((word == "bar" || word == "barrier") && tokens_.peek() != ".warp") {
                    with_barrier.insert(user_);
                }
                read_operands(word);
            }
        }
    }

    void read_operands(std::string_view opcode) {
        constexpr std::string_view harmless[] = {"ld", "ldu", "prefetch", "setp", "isspacep"};
        constexpr std::string_view arithmetic[] = {"mov", "cvta", "cvt", "add", "sub",
                                                   "mad", "and",  "or",  "selp"};
        // No instruction has more, and text that is not PTX must not cost quadratic time.
        constexpr std::size_t most_results = 8;
        const auto is_among = [&](const auto& opcodes) {
            return std::find(std::begin(opcodes), std::end(opcodes), opcode) != std::end(opcodes);
        };
        const bool is_harmless = is_among(harmless);
        const bool is_arithmetic = is_among(arithmetic);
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
            if (known_.contains(word)) {
                named_.insert(word);
            }
            if (is_result) {
                results.push_back(word);
            } else if (is_arithmetic && results.size() <= most_results) {
                for (const std::string_view result : results) {
                    operands_[result].push_back(word);
                }
            } else if (!is_harmless) {
                escapes_.insert(word);
            }
        }
    }

    void end_user() {
        if (!named_.empty()) {
            add_reachable(escapes_, operands_);
        }
        for (const std::string_view name : named_) {
            uses.push_back(
                {std::string(user_), std::string(name), all_escape_ || escapes_.contains(name)});
            users_[name].push_back(user_);
        }
        named_.clear();
        operands_ = NameGraph();
        escapes_ = NameSet();
        all_escape_ = false;
    }

    PtxTokens tokens_;
    NameSet known_; // all variables, and the functions that have been declared so far
    NameGraph users_;
    // The function or variable that is being read, and what has been found in it.
    std::string_view user_;
    std::set<std::string_view> named_;
    NameGraph operands_; // that each register is computed from
    NameSet escapes_;
    bool all_escape_ = false;
};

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
    return std::any_of(reflection.uses.begin(), reflection.uses.end(), [&](const Use& use) {
        return variables.contains(use.used) && (use.may_write || uninitialized.contains(use.used));
    });
}

} // namespace

void read_instructions(const Ptx& ptx, Reflection& reflection) {
    try {
        InstructionReader reader(ptx);
        reflection.uses = std::move(reader.uses);
        for (KernelInfo& kernel : reflection.kernels) {
            kernel.barriers = reader.with_barrier.contains(kernel.lowered_name) ? 1 : 0;
        }
    } catch (const Error&) {
        // Instructions of an unknown form are for ptxas to judge, and may do anything.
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
