// An entry is the magic word, a checksum of all that follows it, the format, the key, and then
// each variant behind its size.
#include "cache/entry.hpp"

#include "base/serial.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t magic = 0x6e6c696b74696a89; // "\x89jitkiln"
constexpr std::size_t checked_from = sizeof magic + sizeof(Digest);
constexpr const char* wrong_sizes = "its sizes do not add up";

} // namespace

VariantPtr read_variant(const Blob& storage, std::string_view encoded) {
    auto variant = std::make_shared<Variant>();
    Reader(encoded, wrong_sizes).get(*variant);
    variant->manifest.storage = std::make_shared<const Blob>(storage);
    variant->encoded = encoded;
    variant->stored_bytes = storage.size();
    return variant;
}

std::string make_entry(const Digest& key, const std::vector<std::string_view>& variants) {
    std::string bytes = encode(magic, Digest{}, entry_format, key);
    for (const std::string_view variant : variants) {
        bytes.append(encode(std::uint64_t{variant.size()})).append(variant);
    }
    const Digest checksum = hash(std::string_view(bytes).substr(checked_from));
    bytes.replace(sizeof magic, sizeof checksum, encode(checksum));
    return bytes;
}

std::vector<std::string_view> parse_entry(const Digest& key, std::string_view bytes) {
    Reader reader(bytes);
    std::uint64_t found_magic = 0;
    Digest checksum;
    reader.get(found_magic);
    reader.get(checksum);
    if (found_magic != magic || checksum != hash(reader.rest())) {
        fail(JITKILN_ERROR_BAD_IMAGE, "its checksum is wrong");
    }
    std::uint32_t format = 0;
    Digest found_key;
    reader.get(format);
    reader.get(found_key);
    if (format != entry_format || found_key != key) {
        fail(JITKILN_ERROR_BAD_IMAGE, "it is for another key or format");
    }
    std::vector<std::string_view> variants;
    for (Reader list(reader.rest(), wrong_sizes); !list.rest().empty();) {
        if (variants.size() == variants_per_key) {
            fail(JITKILN_ERROR_BAD_IMAGE, "it has too many results");
        }
        list.get(variants.emplace_back());
    }
    return variants;
}

} // namespace kiln
