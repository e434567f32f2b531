#include "types/members.hpp"

#include "base/text.hpp"
#include "types/mismatch.hpp"

#include <algorithm>
#include <charconv>

namespace kiln {
namespace {

// As in C++, a member hides those of the bases.
std::optional<Member> search_members(const Type& type, std::string_view name) {
    for (const Member& member : type.members) {
        if (member.name == name && !name.empty()) {
            return member;
        }
    }
    for (const Member& member : type.members) {
        if (auto found =
                is_transparent(member) ? search_members(*member.type, name) : std::nullopt) {
            found->offset += member.offset;
            return found;
        }
    }
    return std::nullopt;
}

void list_members(const Type& type, std::vector<std::string>& names) {
    for (const Member& member : type.members) {
        if (is_transparent(member)) {
            list_members(*member.type, names);
        } else {
            names.push_back(member.name);
        }
    }
}

// `step` is such as "[2]".
Member find_element(const Type& type, std::string_view step) {
    std::uint64_t index = 0;
    const char* const last = &step.back();
    const auto [end, error] = std::from_chars(step.data() + 1, step.data() + step.size(), index);
    const bool is_array = type.form == JITKILN_FORM_ARRAY || type.form == JITKILN_FORM_VECTOR;
    if (error != std::errc() || end != last || *last != ']' || !is_array || index >= type.count) {
        mismatch(fmt::format("set at '{}'", step), type,
                 is_array ? fmt::format("it has {} elements", type.count) : "it is no array");
    }
    return {std::string(step), type.element, index * type.element->size};
}

} // namespace

Member find_member(const Type& type, std::string_view name) {
    if (std::optional<Member> found = search_members(type, name)) {
        return std::move(*found);
    }
    std::vector<std::string> names;
    list_members(type, names);
    const bool is_unknown = type.form == JITKILN_FORM_UNKNOWN ||
                            (type.form == JITKILN_FORM_STRUCT && !type.has_members);
    mismatch(fmt::format("given a member '{}'", name), type,
             is_unknown ? "its members are not known, so give its bytes"
                        : "it has no such member" + nearest_names(name, names));
}

Member follow_path(const Type& type, std::string_view path) {
    Member part{"", &type};
    while (!path.empty()) {
        const bool is_index = path.starts_with('[');
        path.remove_prefix(path.starts_with('.') ? 1 : 0);
        const std::string_view step = path.substr(0, path.find_first_of(".[", 1));
        path.remove_prefix(step.size());
        try {
            Member next = is_index ? find_element(*part.type, step) : find_member(*part.type, step);
            next.name = part.name + (is_index ? "" : ".") + next.name;
            next.offset += part.offset;
            part = std::move(next);
        } catch (Mismatch& wrong) {
            wrong.path = part.name;
            throw;
        }
    }
    return part;
}

} // namespace kiln
