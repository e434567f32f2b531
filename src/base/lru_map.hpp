#pragma once

#include <list>
#include <map>
#include <utility>

namespace kiln {

/// A map that knows which key was used least recently. Its owner decides when to drop that one,
/// and guards it against other threads. A value keeps its address until it is erased.
template <class Key, class Value>
class LruMap {
public:
    using Item = std::pair<const Key, Value>;

    LruMap() = default;
    LruMap(const LruMap&) = delete;
    LruMap& operator=(const LruMap&) = delete;

    /// Null if there is none. Counts as a use.
    Value* find(const Key& key) {
        const auto found = by_key_.find(key);
        if (found == by_key_.end()) {
            return nullptr;
        }
        items_.splice(items_.begin(), items_, found->second);
        return &found->second->second;
    }

    /// Adds a default value if there is none. Counts as a use.
    Value& operator[](const Key& key) {
        if (Value* known = find(key)) {
            return *known;
        }
        // Splicing cannot throw, so a failure leaves the list and the index in step.
        std::list<Item> added;
        added.emplace_back(key, Value());
        by_key_.emplace(key, added.begin());
        items_.splice(items_.begin(), added);
        return items_.front().second;
    }

    void erase(const Key& key) {
        if (const auto found = by_key_.find(key); found != by_key_.end()) {
            items_.erase(found->second);
            by_key_.erase(found);
        }
    }

    /// These two need a map that is not empty.
    Item& oldest() { return items_.back(); }
    void erase_oldest() { erase(oldest().first); }

    std::size_t size() const { return items_.size(); }

    /// The most recently used comes first. Iterating is no use.
    auto begin() { return items_.begin(); }
    auto end() { return items_.end(); }

private:
    std::list<Item> items_;
    std::map<Key, typename std::list<Item>::iterator> by_key_;
};

} // namespace kiln
