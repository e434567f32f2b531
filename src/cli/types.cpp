#include "types.hpp"

#include "report.hpp"

namespace cli {

using Json = nlohmann::ordered_json;

void TypeDescriber::add_to(Json& object, const jitkiln::Layout& layout) {
    constexpr std::size_t most_pointees = 64;
    const jitkiln_layout_info& info = layout.info();
    object["form"] = form_name(info.form);
    if (info.alignment != 0) {
        object["alignment"] = info.alignment;
    }
    if (info.has_members != 0 && info.member_count <= members_left_) {
        members_left_ -= info.member_count;
        object["members"] = Json::array();
        for (const jitkiln::Member& member : layout.members()) {
            Json own = {{"name", member.name},
                        {"type", member.layout.name()},
                        {"offset", member.offset},
                        {"size", member.layout.size()}};
            if (member.is_base) {
                own["base"] = true;
            }
            if (member.bit_count != 0) {
                own.update({{"first_bit", member.first_bit}, {"bits", member.bit_count}});
            }
            add_to(own, member.layout);
            object["members"].push_back(std::move(own));
        }
    }
    for (const jitkiln::Enumerator& enumerator : layout.enumerators()) {
        object["enumerators"][enumerator.name] = Json::parse(enumerator_value(layout, enumerator));
    }
    const bool is_array = info.form == JITKILN_FORM_ARRAY || info.form == JITKILN_FORM_VECTOR;
    if (is_array) {
        object["count"] = info.element_count;
    }
    if (info.order != JITKILN_ORDER_NONE) {
        object["order"] = order_name(info.order);
        object["extents"] = Json::array();
        for (const jitkiln::Dimension& dimension : layout.dimensions()) {
            object["extents"].push_back(dimension.is_fixed != 0 ? Json(dimension.fixed_extent)
                                                                : Json());
        }
    }
    if (info.element != nullptr) {
        const jitkiln::Layout element = layout.element();
        Json own = {{"type", element.name()}, {"size", element.size()}};
        if (is_array || element.form() == JITKILN_FORM_NUMBER ||
            (pointees_.size() < most_pointees && pointees_.insert(element.raw()).second)) {
            add_to(own, element);
        }
        object["element"] = std::move(own);
    }
}

std::vector<jitkiln::Layout> declared_types(std::vector<jitkiln::Layout> types) {
    std::set<const jitkiln_layout*> seen;
    std::vector<jitkiln::Layout> declared;
    for (std::size_t i = 0; i < types.size(); ++i) {
        const jitkiln::Layout layout = types[i];
        const jitkiln_layout_info& info = layout.info();
        if (!seen.insert(layout.raw()).second) {
            continue;
        }
        if (info.element != nullptr) {
            types.push_back(layout.element());
        } else if (info.member_count + info.enumerator_count != 0) {
            declared.push_back(layout);
            for (const jitkiln::Member& member : layout.members()) {
                types.push_back(member.layout);
            }
        }
    }
    return declared;
}

std::string enumerator_value(const jitkiln::Layout& layout, const jitkiln::Enumerator& enumerator) {
    return layout.scalar() == JITKILN_SCALAR_UINT64
               ? std::to_string(static_cast<std::uint64_t>(enumerator.value))
               : std::to_string(enumerator.value);
}

} // namespace cli
