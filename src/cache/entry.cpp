// An entry is the magic word, a checksum of all that follows it, the format, the key, and then
// each variant behind its size.
#include "cache/entry.hpp"

#include "base/serial.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t magic = 0x6e6c696b74696a89; // "\x89jitkiln"
constexpr std::size_t checked_from = sizeof magic + sizeof(Digest);

std::string_view take_view(Reader& reader) {
    std::uint64_t size = 0;
    reader.get(size);
    const std::string_view rest = reader.rest();
    if (size > rest.size()) {
        fail(JITKILN_ERROR_BAD_IMAGE, "its sizes do not add up");
    }
    reader = Reader(rest.substr(size));
    return rest.substr(0, size);
}

// Each item takes at least two sizes, which bounds what damaged data can make us allocate.
template <class Item>
std::vector<Item> take_count(Reader& reader) {
    std::uint64_t count = 0;
    reader.get(count);
    if (count > reader.rest().size() / (2 * sizeof count)) {
        fail(JITKILN_ERROR_BAD_IMAGE, "its sizes do not add up");
    }
    return std::vector<Item>(count);
}

Folder take_folder(Reader& reader) {
    Folder folder{take_view(reader), take_count<Dependency>(reader)};
    for (Dependency& dependency : folder.dependencies) {
        dependency.name = take_view(reader);
        reader.get(dependency.kind);
        reader.get(dependency.digest);
        reader.get(dependency.stamp);
        dependency.tails = take_view(reader);
        reader.get(dependency.alias);
    }
    return folder;
}

} // namespace

VariantPtr read_variant(const Blob& storage, std::string_view encoded) {
    auto variant = std::make_shared<Variant>();
    Reader reader(encoded);
    Manifest& manifest = variant->manifest;
    manifest.storage = std::make_shared<const Blob>(storage);
    manifest.folders = take_count<Folder>(reader);
    for (Folder& folder : manifest.folders) {
        folder = take_folder(reader);
    }
    reader.get(manifest.identity);
    variant->result = take_view(reader);
    variant->stamped_by = take_view(reader);
    reader.get(variant->stamped_at);
    variant->encoded = encoded;
    variant->stored_bytes = storage.size();
    return variant;
}

std::string make_entry(const Digest& key, const std::vector<std::string_view>& variants) {
    Writer writer;
    writer.put(magic);
    writer.put(Digest{});
    writer.put(entry_format);
    writer.put(key);
    for (const std::string_view variant : variants) {
        writer.put(variant);
    }
    std::string bytes = writer.take();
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
    while (!reader.rest().empty()) {
        if (variants.size() == variants_per_key) {
            fail(JITKILN_ERROR_BAD_IMAGE, "it has too many results");
        }
        variants.push_back(take_view(reader));
    }
    return variants;
}

} // namespace kiln
