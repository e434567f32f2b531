#include "image/ptx_writes.hpp"

#include "image/ptx_tokens.hpp"

#include <algorithm>
#include <unordered_set>

namespace kiln {
namespace {

using NameSet = std::unordered_set<std::string_view>;

/// Follows the addresses of some variables through the registers of each function. The order of
/// instructions is ignored, which can only find more.
class AddressFlow {
public:
    AddressFlow(const Ptx& ptx, const NameSet& variables, const NameSet& uninitialized)
        : tokens_(ptx.text), variables_(variables), uninitialized_(uninitialized) {}

    /// Whether an address goes anywhere but into a load, or an uninitialized variable is used.
    bool finds_a_writer() {
        bool has_register_params = false; // through which a function can return an address
        while (!tokens_.at_end() && !found_) {
            const std::string_view word = tokens_.take();
            if (word == "=") {
                read_initializer();
            } else if (word == ".section") {
                while (tokens_.take() != "}") { // debug data, which names every variable
                }
            } else if (word == "{") {
                read_body();
                found_ |= has_register_params && !sources_.empty();
                follow();
                has_register_params = false;
            }
            has_register_params |= word == ".reg";
        }
        return found_;
    }

private:
    void read_initializer() {
        while (!tokens_.take_if(";")) {
            found_ |= variables_.contains(tokens_.take());
        }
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
                read_operands(word);
            }
        }
    }

    void read_operands(std::string_view opcode) {
        constexpr std::string_view harmless[] = {"ld", "ldu", "prefetch", "setp", "isspacep"};
        constexpr std::string_view arithmetic[] = {"mov", "cvta", "cvt", "add", "sub",
                                                   "mad", "and",  "or",  "selp"};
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
            if (variables_.contains(word)) {
                found_ |= uninitialized_.contains(word);
                sources_.push_back(word);
            }
            if (is_result) {
                results.push_back(word);
            } else if (is_arithmetic) {
                std::vector<std::string_view>& next = flows_[word];
                next.insert(next.end(), results.begin(), results.end());
                found_ |= results.size() > most_results;
            } else if (!is_harmless) {
                escapes_.insert(word);
            }
            if (found_) {
                results.clear();
            }
        }
    }

    void follow() {
        NameSet seen;
        while (!sources_.empty() && !found_) {
            const std::string_view name = sources_.back();
            sources_.pop_back();
            found_ = escapes_.contains(name);
            if (const auto next = flows_.find(name);
                next != flows_.end() && seen.insert(name).second) {
                sources_.insert(sources_.end(), next->second.begin(), next->second.end());
            }
        }
        flows_ = {};
        escapes_ = {};
    }

    // No instruction has more, and text that is not PTX must not cost quadratic time.
    static constexpr std::size_t most_results = 8;

    PtxTokens tokens_;
    const NameSet& variables_;
    const NameSet& uninitialized_;
    bool found_ = false;
    // Of the function that is being read.
    std::vector<std::string_view> sources_;
    std::unordered_map<std::string_view, std::vector<std::string_view>> flows_;
    NameSet escapes_;
};

} // namespace

bool has_writable_variable(const Ptx& ptx, const std::vector<SymbolInfo>& symbols) {
    NameSet variables;
    for (const SymbolInfo& symbol : symbols) {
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
    try {
        return !variables.empty() && AddressFlow(ptx, variables, uninitialized).finds_a_writer();
    } catch (const Error&) {
        return true; // instructions of an unknown form are for ptxas to judge
    }
}

} // namespace kiln
