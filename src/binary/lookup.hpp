// Finding kernels and variables by the names that users write.
#pragma once

#include "image/reflection.hpp"

#include <map>
#include <mutex>
#include <unordered_map>

namespace kiln {

/// An index of kernels or of symbols, which must outlive it. Thread-safe.
class NameIndex {
public:
    using Expressions = std::map<std::string, std::string>; // to lowered names

    NameIndex(const std::vector<KernelInfo>& kernels, const Expressions& expressions);
    NameIndex(const std::vector<SymbolInfo>& symbols, const Expressions& expressions);

    /// Every item that `name` may mean.
    std::vector<std::size_t> matches(std::string_view name) const;

    /// The one item that `name` means. Throws JITKILN_ERROR_NOT_FOUND if there is none, and
    /// JITKILN_ERROR_INVALID_ARGUMENT if there are several.
    std::size_t find(std::string_view name) const;

private:
    struct Item {
        std::string_view name;
        std::string_view lowered_name;
    };

    void index_exact_names();
    void index_spellings() const;
    [[noreturn]] void fail_missing(std::string_view name) const;
    [[noreturn]] void fail_ambiguous(std::string_view name,
                                     const std::vector<std::size_t>& choices) const;

    const char* noun_;
    const Expressions& expressions_;
    std::vector<Item> items_;
    // By expression and lowered name, which the static items of several sources can share.
    std::unordered_multimap<std::string_view, std::size_t> exact_;
    std::unordered_multimap<std::string_view, std::size_t> plain_;
    // Evening out spellings costs time that most programs never need to spend.
    mutable std::once_flag spellings_indexed_;
    mutable std::unordered_multimap<std::string, std::size_t> spellings_;
};

} // namespace kiln
