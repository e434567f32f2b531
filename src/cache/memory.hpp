#pragma once

#include "base/lru_map.hpp"
#include "cache/entry.hpp"

#include <mutex>

namespace kiln {

struct Usage {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
};

/// The results that were used last. Thread-safe.
class MemoryStore {
public:
    /// The newest first. Counts as a use of the key.
    std::vector<VariantPtr> find(const Digest& key);

    /// Replaces the variant that has the same dependencies, if any, and trims to `limit`.
    void put(const Digest& key, const VariantPtr& variant, std::uint64_t limit);

    void trim(std::uint64_t limit);
    Usage usage();

private:
    struct Results {
        std::vector<VariantPtr> variants;
        std::uint64_t bytes = 0;
    };

    void shrink(std::uint64_t limit);

    std::mutex mutex_;
    LruMap<Digest, Results> by_key_;
    std::uint64_t bytes_ = 0;
};

} // namespace kiln
