#include "cache/memory.hpp"

namespace kiln {
namespace {

std::uint64_t footprint(const Variant& variant) {
    std::uint64_t bytes = sizeof variant + variant.stored_bytes;
    for (const Folder& folder : variant.manifest.folders) {
        bytes += sizeof folder + folder.dependencies.size() * sizeof(Dependency);
    }
    return bytes;
}

} // namespace

std::vector<VariantPtr> MemoryStore::find(const Digest& key) {
    const std::lock_guard lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) {
        return {};
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->variants;
}

void MemoryStore::put(const Digest& key, const VariantPtr& variant, std::uint64_t limit) {
    // All that can throw comes before the first change.
    Entries fresh{{key, {variant}, footprint(*variant)}};
    Entry& entry = fresh.front();
    if (entry.bytes > limit) {
        return;
    }
    const std::lock_guard lock(mutex_);
    const auto [slot, is_new] = by_key_.try_emplace(key);
    if (!is_new) {
        for (const VariantPtr& older : slot->second->variants) {
            const std::uint64_t bytes = entry.bytes + footprint(*older);
            if (older->manifest.identity != variant->manifest.identity &&
                entry.variants.size() < variants_per_key && bytes <= limit) {
                entry.variants.push_back(older);
                entry.bytes = bytes;
            }
        }
        remove(slot->second);
    }
    bytes_ += entry.bytes;
    entries_.splice(entries_.begin(), fresh);
    slot->second = entries_.begin();
    shrink(limit);
}

void MemoryStore::trim(std::uint64_t limit) {
    const std::lock_guard lock(mutex_);
    shrink(limit);
}

Usage MemoryStore::usage() {
    const std::lock_guard lock(mutex_);
    return {entries_.size(), bytes_};
}

void MemoryStore::remove(Entries::iterator entry) {
    bytes_ -= entry->bytes;
    entries_.erase(entry);
}

void MemoryStore::shrink(std::uint64_t limit) {
    while (bytes_ > limit) {
        by_key_.erase(entries_.back().key);
        remove(std::prev(entries_.end()));
    }
}

} // namespace kiln
