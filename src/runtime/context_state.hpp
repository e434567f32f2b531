#pragma once

#include "runtime/constants/copy_set.hpp"

#include <set>

namespace kiln {

/// Throws unless the variable has those bytes. Its size can differ between targets.
void check_bounds(const SymbolInfo& info, std::size_t offset, std::size_t size);
/// The same, and unless the variable is not const and none of them belongs to a specialization
/// constant.
void check_write(const Target& target, const SymbolInfo& info, std::size_t offset,
                 std::size_t size);

/// A write to a __constant__, kept for contexts or modules that come later.
struct ConstantWrite {
    std::size_t offset = 0;
    std::string bytes;
};

/// Writes in order, less those that a later one covers.
class ConstantWrites {
public:
    void add(ConstantWrite write);
    const std::vector<ConstantWrite>& all() const { return writes_; }

private:
    std::vector<ConstantWrite> writes_;
};

/// A module in one context. Its first copy holds the variables that the user sees, and every other
/// copy and folded variant mirrors the constants that were written. The module's lock guards it.
class ContextState {
public:
    ContextState(const Context& context, const TargetRef& target,
                 std::shared_ptr<const Library> library, const SpecLayout& layout);

    const Context& context() const { return copies_.first()->context(); }
    const TargetRef& target() const { return copies_.target(); }
    CopySet& copies() { return copies_; }

    /// Loads the target, or a variant of it, once more.
    std::shared_ptr<ModuleCopy> load_copy(const Target& target);
    bool has_other_copies() const;
    void keep_for_good(std::shared_ptr<ModuleCopy> copy) { kept_.insert(std::move(copy)); }

    /// Symbols are given by their index in target().
    cu::Address address(std::size_t symbol);
    void write(std::size_t symbol, std::size_t offset, std::string_view bytes, const Place& place);
    /// For a context that nothing has used yet.
    void initialize(std::size_t symbol, const ConstantWrites& writes);

private:
    const SpecLayout& layout_;
    CopySet copies_;
    std::vector<std::weak_ptr<ModuleCopy>> others_;
    std::set<std::shared_ptr<ModuleCopy>> kept_;
    std::map<std::size_t, cu::Address> addresses_;
    std::set<std::size_t> written_;
    StreamMarks writers_;
};

} // namespace kiln
