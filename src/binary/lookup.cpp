#include "binary/lookup.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "types/names.hpp"

#include <algorithm>

namespace kiln {
namespace {

template <class Map, class Key>
std::vector<std::size_t> values_at(const Map& map, const Key& key) {
    std::vector<std::size_t> values;
    for (auto [entry, end] = map.equal_range(key); entry != end; ++entry) {
        values.push_back(entry->second);
    }
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

// "scale<float>(float*, int)", which tells overloads apart; "" for what has no parameter list.
std::string with_parameters(std::string_view name, std::string_view lowered_name) {
    const std::string full = demangle(lowered_name);
    if (!full.ends_with(')')) {
        return {};
    }
    std::size_t start = full.size();
    int depth = 0;
    do {
        --start;
        depth += static_cast<int>(full[start] == ')') - static_cast<int>(full[start] == '(');
    } while (depth > 0 && start > 0);
    return std::string(name).append(full, start);
}

} // namespace

NameIndex::NameIndex(const std::vector<KernelInfo>& kernels, const Expressions& expressions)
    : noun_("kernel"), expressions_(expressions) {
    for (const KernelInfo& kernel : kernels) {
        items_.push_back({kernel.name, kernel.lowered_name});
    }
    index_exact_names();
}

NameIndex::NameIndex(const std::vector<SymbolInfo>& symbols, const Expressions& expressions)
    : noun_("symbol"), expressions_(expressions) {
    for (const SymbolInfo& symbol : symbols) {
        items_.push_back({symbol.name, symbol.lowered_name});
    }
    index_exact_names();
}

void NameIndex::index_exact_names() {
    for (std::size_t i = 0; i < items_.size(); ++i) {
        const std::string_view lowered_name = items_[i].lowered_name;
        exact_.emplace(lowered_name, i);
        if (const std::string_view stem = without_lto_suffix(lowered_name); stem != lowered_name) {
            exact_.emplace(stem, i);
        }
        plain_.emplace(items_[i].name, i);
    }
    for (const auto& [expression, lowered_name] : expressions_) {
        const std::vector<std::size_t> meant = values_at(exact_, lowered_name);
        if (!meant.empty()) {
            exact_.erase(expression);
        }
        for (const std::size_t item : meant) {
            exact_.emplace(expression, item);
        }
    }
}

void NameIndex::index_spellings() const {
    spellings_.clear();
    for (std::size_t i = 0; i < items_.size(); ++i) {
        spellings_.emplace(comparable_name(items_[i].name), i);
        const std::string overload = with_parameters(items_[i].name, items_[i].lowered_name);
        if (!overload.empty()) {
            spellings_.emplace(comparable_name(overload), i);
        }
    }
    for (const auto& [expression, lowered_name] : expressions_) {
        for (const std::size_t item : values_at(exact_, expression)) {
            spellings_.emplace(comparable_name(expression), item);
        }
    }
}

std::vector<std::size_t> NameIndex::matches(std::string_view name) const {
    const std::string_view bare = name.starts_with('&') ? name.substr(1) : name;
    for (const std::string_view spelling : {name, bare}) {
        if (exact_.contains(spelling)) {
            return values_at(exact_, spelling);
        }
    }
    if (plain_.contains(bare)) {
        return values_at(plain_, bare);
    }
    std::call_once(spellings_indexed_, [this] { index_spellings(); });
    return values_at(spellings_, comparable_name(name));
}

std::size_t NameIndex::find(std::string_view name) const {
    const std::vector<std::size_t> found = matches(name);
    if (found.empty()) {
        fail_missing(name);
    }
    if (found.size() > 1) {
        fail_ambiguous(name, found);
    }
    return found.front();
}

void NameIndex::fail_missing(std::string_view name) const {
    std::vector<std::string> names;
    names.reserve(items_.size());
    for (const Item& item : items_) {
        names.emplace_back(item.name);
    }
    fail(JITKILN_ERROR_NOT_FOUND, "there is no {} '{}'{}{}", noun_, name,
         nearest_names(name, names),
         contains(name, "<") ? ". Add the name of a template instance to the program before the "
                               "build, or ask a family for it"
                             : "");
}

void NameIndex::fail_ambiguous(std::string_view name,
                               const std::vector<std::size_t>& choices) const {
    const auto stem = [&](std::size_t i) { return without_lto_suffix(items_[i].lowered_name); };
    if (std::all_of(choices.begin(), choices.end(),
                    [&](std::size_t choice) { return stem(choice) == stem(choices.front()); })) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "the {} name '{}' is ambiguous: {} sources each have a static or const one of their "
             "own; give them different names, or define it in one source and declare it extern in "
             "the others",
             noun_, name, choices.size());
    }
    std::vector<std::string> shown;
    for (const std::size_t choice : choices) {
        const Item& item = items_[choice];
        const std::string overload = with_parameters(item.name, item.lowered_name);
        shown.push_back(
            fmt::format("'{}' ({})", overload.empty() ? item.name : overload, item.lowered_name));
    }
    fail(JITKILN_ERROR_INVALID_ARGUMENT,
         "the {} name '{}' is ambiguous; give the parameter list or the lowered name of one of {}",
         noun_, name, join(shown, ", "));
}

} // namespace kiln
