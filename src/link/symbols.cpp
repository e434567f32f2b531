#include "link/symbols.hpp"

#include "base/text.hpp"
#include "types/names.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace kiln {
namespace {

std::string describe(const Passed& value) {
    return value.size == 0
               ? "nothing"
               : fmt::format("{}{} bytes", value.is_struct ? "a struct of " : "", value.size);
}

std::string describe(const LinkSymbol& symbol) {
    if (!symbol.is_code()) {
        const char* space = symbol.kind == LinkSymbol::Kind::constant ? "__constant__"
                            : symbol.kind == LinkSymbol::Kind::shared ? "__shared__"
                                                                      : "__device__";
        return symbol.size == 0 ? fmt::format("a {} variable", space)
                                : fmt::format("a {} variable of {} bytes", space, symbol.size);
    }
    if (!symbol.prototype) {
        return symbol.kind == LinkSymbol::Kind::kernel ? "a kernel" : "a function";
    }
    std::vector<std::string> params;
    for (const Passed& param : symbol.prototype->params) {
        params.push_back(describe(param));
    }
    return fmt::format("a function that takes ({}) and returns {}", join(params, ", "),
                       describe(symbol.prototype->result));
}

bool agree(const LinkSymbol& a, const LinkSymbol& b) {
    if (a.is_code() && b.is_code()) {
        return a.prototype && b.prototype ? *a.prototype == *b.prototype : a.kind == b.kind;
    }
    return a.kind == b.kind && (a.size == b.size || a.size == 0 || b.size == 0);
}

/// Why two units cannot both have these symbols of one name; "" if they can.
std::string conflict(const Occurrence& first, const Occurrence& second) {
    const LinkSymbol& a = *first.symbol;
    const LinkSymbol& b = *second.symbol;
    if (a.is_defined && b.is_defined && !a.is_weak && !b.is_weak) {
        return fmt::format("duplicate symbol: '{}' is defined in both '{}' and '{}'; remove one "
                           "definition, or make it static or inline",
                           demangle(a.name), first.unit->code.name, second.unit->code.name);
    }
    if (!agree(a, b)) {
        return fmt::format("mismatched {}: '{}' is {} in '{}', but {} in '{}'; make them agree",
                           a.is_code() && b.is_code() ? "prototype" : "declaration",
                           demangle(a.name), describe(a), first.unit->code.name, describe(b),
                           second.unit->code.name);
    }
    return {};
}

/// What units have of each name: a strong definition before a weak one before a declaration.
using SymbolTable = std::unordered_map<std::string_view, Occurrence>;

void enter(SymbolTable& table, const Occurrence& occurrence) {
    const auto rank = [](const LinkSymbol* symbol) {
        return symbol == nullptr ? 0 : !symbol->is_defined ? 1 : symbol->is_weak ? 2 : 3;
    };
    Occurrence& entry = table[occurrence.symbol->name];
    if (rank(occurrence.symbol) > rank(entry.symbol)) {
        entry = occurrence;
    }
}

bool defines(const SymbolTable& table, std::string_view name) {
    const auto found = table.find(name);
    return found != table.end() && found->second.symbol->is_defined;
}

/// Units that go into the link together or not at all.
struct Group {
    std::vector<const LinkUnit*> units;
    SymbolTable symbols;
    std::string conflict; // the first one, among themselves or with the units before them
    Occurrence missing;   // the first declaration that nothing defines
};

class Selector {
public:
    explicit Selector(const LinkInputs& inputs) : inputs_(inputs) {
        for (const LinkUnit& unit : inputs.units) {
            for (const LinkSymbol& symbol : unit.symbols()) {
                if (unit.role != LinkUnit::Role::required && symbol.is_defined) {
                    offers_.emplace(symbol.name, &unit);
                }
            }
        }
    }

    Selection select() {
        std::vector<const LinkUnit*> required;
        for (const LinkUnit& unit : inputs_.units) {
            if (unit.role == LinkUnit::Role::required || !unit.linkage) {
                required.push_back(&unit);
                has_opaque_unit_ |= !unit.linkage;
            }
        }
        const Group group = with_needs(std::move(required));
        if (!group.conflict.empty()) {
            throw Error(JITKILN_ERROR_LINK, group.conflict);
        }
        take(group);
        for (const LinkUnit& unit : inputs_.units) {
            // There is no telling which members an opaque unit needs.
            const bool has_kernels =
                unit.role == LinkUnit::Role::member && unit.linkage && unit.linkage->has_kernels;
            if (!taken_.contains(&unit) && (has_opaque_unit_ || has_kernels)) {
                take_if_it_fits(unit);
            }
        }
        return finish();
    }

private:
    void add(Group& group, const LinkUnit& unit) const {
        for (const LinkSymbol& symbol : unit.symbols()) {
            for (const SymbolTable* table : {&symbols_, &std::as_const(group.symbols)}) {
                const auto found = table->find(symbol.name);
                if (found != table->end() && group.conflict.empty()) {
                    group.conflict = conflict(found->second, {&unit, &symbol});
                }
            }
            enter(group.symbols, {&unit, &symbol});
        }
    }

    Group with_needs(std::vector<const LinkUnit*> units) const {
        Group group;
        group.units = std::move(units);
        for (const LinkUnit* unit : group.units) {
            add(group, *unit);
        }
        for (std::size_t next = 0; next < group.units.size(); ++next) {
            const LinkUnit* unit = group.units[next];
            for (const LinkSymbol& symbol : unit->symbols()) {
                if (defines(group.symbols, symbol.name) || defines(symbols_, symbol.name)) {
                    continue;
                }
                if (const auto offer = offers_.find(symbol.name); offer != offers_.end()) {
                    group.units.push_back(offer->second);
                    add(group, *offer->second);
                } else if (group.missing.unit == nullptr) {
                    group.missing = {unit, &symbol};
                }
            }
        }
        return group;
    }

    void take(const Group& group) {
        taken_.insert(group.units.begin(), group.units.end());
        for (const auto& entry : group.symbols) {
            enter(symbols_, entry.second);
        }
    }

    void take_if_it_fits(const LinkUnit& member) {
        const Group group = with_needs({&member});
        std::string obstacle = group.conflict;
        if (obstacle.empty() && group.missing.unit != nullptr && !has_opaque_unit_) {
            obstacle =
                fmt::format("'{}' uses '{}', which no input defines", group.missing.unit->code.name,
                            demangle(group.missing.symbol->name));
        }
        if (obstacle.empty()) {
            take(group);
        } else {
            left_out_.push_back(
                fmt::format("'{}' is left out with its kernels: {}", member.code.name, obstacle));
        }
    }

    Selection finish() {
        Selection selection;
        for (const LinkUnit& unit : inputs_.units) {
            if (taken_.contains(&unit)) {
                selection.units.push_back(&unit);
            }
        }
        std::erase_if(symbols_, [](const auto& entry) { return !entry.second.symbol->is_defined; });
        selection.definitions = std::move(symbols_);
        selection.left_out = std::move(left_out_);
        return selection;
    }

    const LinkInputs& inputs_;
    std::unordered_map<std::string_view, const LinkUnit*> offers_; // the first member to define it
    std::unordered_set<const LinkUnit*> taken_;
    SymbolTable symbols_;
    std::vector<std::string> left_out_;
    bool has_opaque_unit_ = false;
};

/// For each unit, the names that it uses in code which can run.
using Reach = std::unordered_map<const LinkUnit*, std::unordered_set<std::string_view>>;

Reach follow_uses(const Selection& selection) {
    Reach reach;
    std::unordered_map<const LinkUnit*, std::unordered_set<std::string_view>> external;
    std::vector<std::pair<const LinkUnit*, std::string>> pending;
    for (const LinkUnit* unit : selection.units) {
        for (const LinkSymbol& symbol : unit->symbols()) {
            external[unit].insert(symbol.name);
        }
        pending.emplace_back(unit, "");
    }
    while (!pending.empty()) {
        const auto [unit, function] = std::move(pending.back());
        pending.pop_back();
        if (!unit->linkage || !unit->linkage->uses.contains(function)) {
            continue;
        }
        for (const std::string& name : unit->linkage->uses.at(function)) {
            const auto definition = selection.definitions.find(name);
            const bool is_elsewhere =
                external[unit].contains(name) && definition != selection.definitions.end();
            const LinkUnit* owner = is_elsewhere ? definition->second.unit : unit;
            if (reach[owner].insert(name).second) {
                pending.emplace_back(owner, name);
            }
        }
    }
    return reach;
}

} // namespace

bool Selection::is_transparent() const {
    return std::ranges::all_of(units,
                               [](const LinkUnit* unit) { return unit->linkage.has_value(); });
}

bool Selection::is_all_lto_ir() const {
    return std::ranges::all_of(units, &LinkUnit::is_lto_ir);
}

bool Selection::reaches_into_lto_ir() const {
    std::unordered_set<std::string_view> in_lto_ir;
    for (const LinkUnit* unit : units) {
        for (const LinkSymbol& symbol : unit->symbols()) {
            if (unit->is_lto_ir() && symbol.is_defined) {
                in_lto_ir.insert(symbol.name);
            }
        }
    }
    const bool may_be_hidden = !is_transparent();
    const auto is_there = [&](const LinkSymbol& symbol) {
        return in_lto_ir.contains(symbol.name) ||
               (may_be_hidden && !definitions.contains(symbol.name));
    };
    return std::ranges::any_of(units, [&](const LinkUnit* unit) {
        return !unit->is_lto_ir() && std::ranges::any_of(unit->symbols(), is_there);
    });
}

const LinkUnit* Selection::overridden_lto_ir() const {
    const auto is_overridden = [&](const LinkSymbol& symbol) {
        if (!symbol.is_defined || !symbol.is_weak) {
            return false;
        }
        const Occurrence& taken = definitions.at(symbol.name);
        return !taken.symbol->is_weak && !taken.unit->is_lto_ir();
    };
    const auto found = std::ranges::find_if(units, [&](const LinkUnit* unit) {
        return unit->is_lto_ir() && std::ranges::any_of(unit->symbols(), is_overridden);
    });
    return found != units.end() ? *found : nullptr;
}

Selection select_units(const LinkInputs& inputs) {
    return Selector(inputs).select();
}

Undefined find_undefined(const Selection& selection) {
    Undefined result;
    std::optional<Reach> reach;
    for (const LinkUnit* unit : selection.units) {
        for (const LinkSymbol& symbol : unit->symbols()) {
            if (selection.definitions.contains(symbol.name)) {
                continue;
            }
            if (!reach) {
                reach = follow_uses(selection);
            }
            ((*reach)[unit].contains(symbol.name) ? result.reached : result.unreached)
                .push_back({unit, &symbol});
        }
    }
    return result;
}

} // namespace kiln
