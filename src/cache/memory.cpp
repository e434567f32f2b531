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
    const Results* results = by_key_.find(key);
    return results != nullptr ? results->variants : std::vector<VariantPtr>();
}

void MemoryStore::put(const Digest& key, const VariantPtr& variant, std::uint64_t limit) {
    Results fresh{{variant}, footprint(*variant)};
    if (fresh.bytes > limit) {
        return;
    }
    const std::lock_guard lock(mutex_);
    Results& results = by_key_[key];
    for (const VariantPtr& older : results.variants) {
        if (older->manifest.identity != variant->manifest.identity &&
            fresh.variants.size() < variants_per_key && fresh.bytes + footprint(*older) <= limit) {
            fresh.variants.push_back(older);
            fresh.bytes += footprint(*older);
        }
    }
    bytes_ = bytes_ - results.bytes + fresh.bytes;
    results = std::move(fresh);
    shrink(limit);
}

void MemoryStore::trim(std::uint64_t limit) {
    const std::lock_guard lock(mutex_);
    shrink(limit);
}

Usage MemoryStore::usage() {
    const std::lock_guard lock(mutex_);
    return {by_key_.size(), bytes_};
}

void MemoryStore::shrink(std::uint64_t limit) {
    while (bytes_ > limit) {
        bytes_ -= by_key_.oldest().second.bytes;
        by_key_.erase_oldest();
    }
}

} // namespace kiln
