#include "types/variables.hpp"

#include "types/records.hpp"

#include <algorithm>

namespace kiln {

// A typed array is never converted, since it may hold the bits of the variable's own type.
VariableWrite::VariableWrite(const jitkiln_value& value, const Type& variable, std::uint64_t offset)
    : value_(value) {
    const bool is_number =
        variable.form == JITKILN_FORM_NUMBER || variable.form == JITKILN_FORM_ENUM;
    is_as_given_ = value.kind == JITKILN_VALUE_DATA && !(is_number && is_lone_number(value));
    if (!is_as_given_) {
        find_part(variable, offset);
    } else if (offset <= variable.size) {
        compare_data(variable, element_type(value.element), offset,
                     std::min(size(), variable.size));
    }
}

// The outermost part that starts at the offset, or the elements that a sequence covers from there.
void VariableWrite::find_part(const Type& type, std::uint64_t offset) {
    const bool is_array = type.form == JITKILN_FORM_ARRAY && type.element->size != 0;
    if (is_array && value_.kind == JITKILN_VALUE_SEQUENCE && value_.count != 0) {
        const bool has_numbers = is_lone_number(item_of(value_, 0));
        const Type* const number = number_in(type);
        const Type& element = has_numbers && number != nullptr ? *number : *type.element;
        if (offset % element.size == 0 && offset < type.size &&
            (has_numbers || &element != number)) {
            part_ = type;
            part_.element = &element;
            part_.count =
                std::min<std::uint64_t>(value_.count, (type.size - offset) / element.size);
            part_.size = part_.count * element.size;
            return;
        }
    }
    if (offset == 0) {
        part_ = type;
        return;
    }
    if ((is_array || type.form == JITKILN_FORM_VECTOR) &&
        offset < type.count * type.element->size) {
        path_ += fmt::format("[{}]", offset / type.element->size);
        find_part(*type.element, offset % type.element->size);
        return;
    }
    for (const Member& member : type.members) {
        if (type.form == JITKILN_FORM_STRUCT && member.bit_count == 0 && member.offset <= offset &&
            offset - member.offset < member.type->size) {
            path_ += member.name.empty() ? "" : "." + member.name;
            find_part(*member.type, offset - member.offset);
            return;
        }
    }
    in_part(path_, [&] {
        mismatch(fmt::format("written at offset {}", offset), type,
                 "no member or element is known to start there");
    });
}

std::string_view VariableWrite::bytes(char* room) const {
    if (is_as_given_) {
        return data_of(value_);
    }
    SuitedTypes suited;
    in_part(path_, [&] { pack_value(value_, part_, room, suited); });
    return {room, part_.size};
}

} // namespace kiln
