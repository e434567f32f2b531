#include "types/source_types.hpp"

#include "base/serial.hpp"
#include "types/names.hpp"

#include <charconv>

namespace kiln {
namespace {

struct StoredSource {
    struct Item {
        std::string key;
        std::vector<std::string> names; // it takes the next root for each
        KILN_FIELDS(key, names)
    };
    std::vector<Item> items;
    std::string types;
    KILN_FIELDS(items, types)
};

} // namespace

std::string stable_name(std::string_view lowered_name) {
    std::string name = demangle(lowered_name);
    if (!name.ends_with("<...>") && lowered_name.size() <= 1024) {
        return name;
    }
    // It is too long to demangle, so the scopes that the compiler invented are cut out of it.
    std::string_view rest = without_lto_suffix(lowered_name);
    rest.remove_prefix(std::min(rest.find("_Z"), rest.size()));
    for (name.clear(); !rest.empty();) {
        std::size_t length = 0;
        const std::string_view after(std::from_chars(rest.data(), rest.end(), length).ptr,
                                     rest.end());
        const bool is_invented =
            length != 0 && length <= after.size() &&
            (after.starts_with("_INTERNAL_") || after.starts_with("_GLOBAL__N"));
        name += is_invented ? "" : rest.substr(0, 1);
        rest = is_invented ? after.substr(length) : rest.substr(1);
    }
    return name;
}

std::string write_source_types(const SourceTypes& types) {
    StoredSource stored;
    std::vector<const Type*> roots;
    for (const auto& [key, declared] : types.declared) {
        stored.items.push_back({key, declared.names});
        roots.insert(roots.end(), declared.types.begin(), declared.types.end());
    }
    stored.types = write_types(roots);
    return encode(stored);
}

SourceTypes read_source_types(std::string_view bytes) {
    StoredSource stored;
    Reader(bytes).get(stored);
    const TypeList list = read_types(stored.types);
    SourceTypes types{list.pool, {}};
    std::span<const Type* const> rest = list.roots;
    for (StoredSource::Item& item : stored.items) {
        const std::size_t count = item.names.size();
        if (count > rest.size()) {
            fail(JITKILN_ERROR_BAD_IMAGE, "the types of '{}' are missing", item.key);
        }
        const std::span<const Type* const> own = rest.first(count);
        types.declared.emplace(std::move(item.key),
                               Declared{{own.begin(), own.end()}, std::move(item.names)});
        rest = rest.subspan(count);
    }
    return types;
}

} // namespace kiln
