// An entry is the magic word, a checksum of all that follows it, the format, the key, and then
// each variant behind its size.
#include "cache/entry.hpp"

#include "base/serial.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t magic = 0x6e6c696b74696a89; // "\x89jitkiln"
constexpr std::size_t checked_from = sizeof magic + sizeof(Digest);

} // namespace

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
        std::uint64_t size = 0;
        reader.get(size);
        if (size > reader.rest().size() || variants.size() == variants_per_key) {
            fail(JITKILN_ERROR_BAD_IMAGE, "its sizes do not add up");
        }
        variants.push_back(reader.rest().substr(0, size));
        reader = Reader(reader.rest().substr(size));
    }
    return variants;
}

} // namespace kiln
