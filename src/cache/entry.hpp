// The bytes of a cache entry. These functions are pure.
#pragma once

#include "base/blob.hpp"
#include "cache/manifest.hpp"

namespace kiln {

inline constexpr std::uint32_t entry_format = 2;

/// How many results one key keeps, for headers that go back and forth or differ between folders.
inline constexpr std::size_t variants_per_key = 4;

/// One result for a key, valid while its manifest holds. Its views live as long as the manifest.
struct Variant {
    Manifest manifest;
    std::string_view result;
    std::string_view stamped_by; // the name of the host
    std::int64_t stamped_at = 0; // a FileTime
    KILN_FIELDS(manifest, result, stamped_by, stamped_at)

    std::string_view encoded{};   // all of the above
    std::size_t stored_bytes = 0; // that it keeps alive
};

using VariantPtr = std::shared_ptr<const Variant>;

/// `encoded` lies within `storage`. Throws JITKILN_ERROR_BAD_IMAGE.
VariantPtr read_variant(const Blob& storage, std::string_view encoded);

/// `variants` are encoded, the newest first.
std::string make_entry(const Digest& key, const std::vector<std::string_view>& variants);

/// The encoded variants, as views of `bytes`. Throws JITKILN_ERROR_BAD_IMAGE with the reason.
std::vector<std::string_view> parse_entry(const Digest& key, std::string_view bytes);

} // namespace kiln
