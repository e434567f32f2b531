#include "types/compare.hpp"

#include "types/mismatch.hpp"
#include "types/numbers.hpp"
#include "types/records.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kiln {
namespace {

bool is_byte(jitkiln_scalar scalar) {
    return scalar == JITKILN_SCALAR_INT8 || scalar == JITKILN_SCALAR_UINT8;
}

bool is_numeric(const Type& type) {
    return type.form == JITKILN_FORM_NUMBER || type.form == JITKILN_FORM_ENUM;
}

bool is_pointer(jitkiln_type element) {
    return kind_of(element) == JITKILN_KIND_POINTER || kind_of(element) == record_pointer_kind;
}

bool is_opaque(jitkiln_type element) {
    return kind_of(element) == JITKILN_KIND_UNKNOWN ||
           (kind_of(element) == JITKILN_KIND_STRUCT && scalar_of(element) == JITKILN_SCALAR_NONE);
}

bool is_byte_element(jitkiln_type element) {
    return !is_pointer(element) && is_byte(scalar_of(element));
}

// Device code gives such a type its meaning as it likes.
bool takes_any_bytes(const Type& type) {
    switch (type.form) {
    case JITKILN_FORM_NUMBER:
    case JITKILN_FORM_ENUM:
    case JITKILN_FORM_POINTER:
    case JITKILN_FORM_VECTOR:
        return false;
    case JITKILN_FORM_ARRAY:
        return type.element->size == 0 || (is_byte(type.element->scalar) && type.count > 1);
    default:
        return type.form == JITKILN_FORM_UNION || !type.has_members;
    }
}

// Libraries keep a half as 16 plain bits in a struct of its own, as cutlass::half_t does.
bool wraps_half(const Type& type, jitkiln_type element) {
    return type.size == 2 && type.members.size() == 1 &&
           type.members[0].type->scalar == JITKILN_SCALAR_UINT16 && !is_pointer(element) &&
           (scalar_of(element) == JITKILN_SCALAR_FLOAT16 ||
            scalar_of(element) == JITKILN_SCALAR_BFLOAT16);
}

// An array of numbers and a complex number are runs of plain numbers.
jitkiln_type plain_part(jitkiln_type element) {
    return kind_of(element) == JITKILN_KIND_STRUCT && !is_opaque(element)
               ? type_of_scalar(part_of(scalar_of(element)))
               : element;
}

void compare_pointee(const Type& holder, jitkiln_type element, std::string_view lead);

// `leaf` is a number or a pointer, or one part of a complex number. Signs do not count.
void compare_leaf(const Type& leaf, jitkiln_type element) {
    const bool wants_pointer = leaf.form == JITKILN_FORM_POINTER;
    if (wants_pointer && is_pointer(element)) {
        const bool is_record = kind_of(element) == record_pointer_kind;
        compare_pointee(leaf, is_record ? element - 1 : type_of_scalar(scalar_of(element)),
                        "a pointer to");
        return;
    }
    const jitkiln_scalar wanted = wants_pointer ? JITKILN_SCALAR_UINT64 : part_of(leaf.scalar);
    const jitkiln_scalar given = scalar_of(element);
    const bool is_whole = is_pointer(element) || kind_of(element) == JITKILN_KIND_INTEGER;
    const bool suits = is_whole ? is_integer_scalar(wanted) || (is_float8(wanted) && is_byte(given))
                       : given == JITKILN_SCALAR_NONE
                           ? !is_integer_scalar(wanted)
                           : given == wanted || (is_float8(given) && is_byte(wanted));
    if (!suits || element_size(element) != scalar_size(wanted)) {
        mismatch(fmt::format("given as {}", describe_element(element)), leaf);
    }
}

// Compares elements that repeat from `begin` to `end` of a value.
class Comparison {
public:
    Comparison(jitkiln_type element, std::uint64_t begin, std::uint64_t end)
        : element_(element), period_(element_size(element)), begin_(begin), end_(end) {}

    void walk(const Type& type, std::uint64_t at) const {
        if (at >= end_ || at + type.size <= begin_ || takes_any_bytes(type)) {
            return;
        }
        compare_names(type, at >= begin_ ? run_at(at, type.size).record : nullptr);
        walk_parts(type, at);
    }

private:
    /// Elements of one type that follow each other.
    struct Run {
        jitkiln_type element; // 0 where the host has nothing
        std::uint64_t begin;
        std::uint64_t end;
        const HostRecord* record = nullptr; // the innermost with just the bytes asked about
    };

    Run run_at(std::uint64_t at, std::uint64_t size) const {
        Run run{element_, begin_, end_};
        while (kind_of(run.element) == record_kind) {
            const HostRecord& record = record_of(run.element);
            const std::uint64_t start = at - (at - run.begin) % record.size;
            if (start == at && record.size == size) {
                run.record = &record;
            }
            const auto next = std::partition_point(
                record.fields.begin(), record.fields.end(),
                [&](const HostField& field) { return start + field.offset <= at; });
            run.end = at;
            if (next != record.fields.begin()) {
                const HostField& field = *std::prev(next);
                run.element = field.element;
                run.begin = start + field.offset;
                run.end = run.begin + field.count * element_size(field.element);
            }
            if (run.end <= at) {
                const bool is_left_out = (record.flags & JITKILN_RECORD_PARTIAL) != 0;
                return {is_left_out ? JITKILN_TYPE_BYTES(1) : 0, at,
                        start + (next != record.fields.end() ? next->offset : record.size),
                        run.record};
            }
        }
        run.element = plain_part(run.element);
        return run;
    }

    // Other names pass. The same names in other places are members that have been swapped.
    static void compare_names(const Type& type, const HostRecord* record) {
        if (record == nullptr || record->fields.size() != type.members.size()) {
            return;
        }
        const Member* moved = nullptr;
        std::uint64_t place = 0;
        for (auto next = record->fields.begin(); const Member& member : type.members) {
            const auto has_name = [&](const HostField& each) { return each.name == member.name; };
            const auto field =
                has_name(*next) ? next : std::ranges::find_if(record->fields, has_name);
            ++next;
            if (member.name.empty() || member.bit_count != 0 || field == record->fields.end()) {
                return;
            }
            if (moved == nullptr && field->offset != member.offset) {
                moved = &member;
                place = field->offset;
            }
        }
        if (moved != nullptr) {
            in_member(moved->name, [&] {
                mismatch(fmt::format("at offset {} of the host's record", place), *moved->type,
                         fmt::format("it lies at offset {}", moved->offset));
            });
        }
    }

    void walk_parts(const Type& type, std::uint64_t at) const {
        if (is_numeric(type) || type.form == JITKILN_FORM_POINTER) {
            const std::uint64_t step = type.size / (part_of(type.scalar) != type.scalar ? 2 : 1);
            for (std::uint64_t part = at; part < at + type.size; part += step) {
                walk_leaf(type, part, step);
            }
        } else if (type.form == JITKILN_FORM_ARRAY || type.form == JITKILN_FORM_VECTOR) {
            walk_elements(type, at);
        } else if (!wraps_half(type, run_at(std::max(at, begin_), 0).element)) {
            for (const Member& member : type.members) {
                if (member.bit_count == 0) {
                    in_member(member.name, [&] { walk(*member.type, at + member.offset); });
                }
            }
        }
    }

    void walk_leaf(const Type& leaf, std::uint64_t at, std::uint64_t size) const {
        if (at >= end_ || at + size <= begin_) {
            return;
        }
        const Run run = run_at(std::max(at, begin_), 0);
        if (run.element == 0) {
            mismatch("missing from the host's record", leaf);
        }
        if (is_opaque(run.element) ||
            (is_byte_element(run.element) && size > 1 && run.end >= at + size)) {
            return;
        }
        compare_leaf(leaf, run.element);
        if (at < run.begin || (at - run.begin) % size != 0 || at + size > end_) {
            mismatch(fmt::format("given as {} at another offset", describe_element(run.element)),
                     leaf);
        }
    }

    // Both sides repeat, so a long array takes no longer than a short one.
    void walk_elements(const Type& type, std::uint64_t at) const {
        const std::uint64_t size = type.element->size;
        if (size == 0) {
            return;
        }
        const std::uint64_t first = at >= begin_ ? 0 : (begin_ - at) / size;
        const std::uint64_t last = std::min(type.count, (end_ - at + size - 1) / size);
        const std::uint64_t cycle = period_ / std::gcd(period_, size);
        for (std::uint64_t i = first; i < last; ++i) {
            const std::uint64_t place = at + i * size;
            in_element(i, [&] { walk(*type.element, place); });
            if (i > first + cycle && i + 2 < last) {
                i = last - 2;
            } else if (is_numeric(*type.element) && place >= begin_) {
                i += std::max<std::uint64_t>((run_at(place, 0).end - place) / size, 1) - 1;
            }
        }
    }

    jitkiln_type element_;
    std::uint64_t period_;
    std::uint64_t begin_;
    std::uint64_t end_;
};

// Both sides are arrays of unknown length.
void compare_pointee(const Type& holder, jitkiln_type element, std::string_view lead) {
    const Type& pointee = *holder.element;
    if (pointee.size == 0 || kind_of(element) == JITKILN_KIND_UNKNOWN || is_byte_element(element) ||
        is_byte(pointee.scalar)) {
        return;
    }
    const auto found = [&] { return fmt::format("{} {}", lead, describe_element(element)); };
    const std::uint64_t size = element_size(element);
    const bool is_struct = kind_of(element) == record_kind || is_opaque(element);
    const bool wants_struct =
        pointee.form == JITKILN_FORM_STRUCT || pointee.form == JITKILN_FORM_UNION;
    const std::uint64_t both = std::max(size, pointee.size);
    if (is_struct && wants_struct
            ? size != pointee.size
            : !takes_any_bytes(pointee) && (both % size != 0 || both % pointee.size != 0)) {
        mismatch(found(), holder, fmt::format("its elements have {} bytes", pointee.size));
    }
    Type row;
    row.form = JITKILN_FORM_VECTOR;
    row.element = &pointee;
    row.count = both / pointee.size;
    row.size = both;
    try {
        Comparison(element, 0, both).walk(row.count == 1 ? pointee : row, 0);
    } catch (const Mismatch& wrong) {
        const std::string part = wrong.path.empty() ? "an element" : pointee.name + wrong.path;
        mismatch(found(), holder,
                 fmt::format("{} is {}, but {}{}{}", part, wrong.found, wrong.wanted,
                             wrong.advice.empty() ? "" : ", and ", wrong.advice));
    }
}

bool suits_number(const Type& number, jitkiln_scalar given) {
    const jitkiln_scalar wanted = number.scalar;
    if (given == wanted || scalar_size(given) != 1 || scalar_size(wanted) != 1) {
        return given == wanted;
    }
    if (is_byte(given) && is_byte(wanted)) {
        return number.name == "char" || number.form == JITKILN_FORM_ENUM; // which tell no sign
    }
    return is_byte(given) || (given == JITKILN_SCALAR_BOOL && is_byte(wanted));
}

} // namespace

SuitedTypes::~SuitedTypes() {
    for (const Pair* pair = newest_.load(); pair != nullptr;) {
        delete std::exchange(pair, pair->older);
    }
}

void SuitedTypes::add(const Type& type, jitkiln_type element, Use use) {
    auto* const pair = new Pair{&type, element, use, newest_.load()};
    while (!newest_.compare_exchange_weak(pair->older, pair)) {
    }
}

void compare_data(const Type& type, jitkiln_type element, std::uint64_t offset,
                  std::uint64_t size) {
    if (size != 0 && !is_opaque(element) && !(is_byte_element(element) && size > 1)) {
        Comparison(element, offset, offset + size).walk(type, 0);
    }
}

void compare_array(const Type& holder, jitkiln_type element) {
    const Type& pointee = *holder.element;
    // An array of numbers of another type is far more often a mistake than a view of its bytes.
    const bool has_scalar = scalar_of(element) != JITKILN_SCALAR_NONE && !is_pointer(element);
    if (!is_numeric(pointee) || (!has_scalar && kind_of(element) != JITKILN_KIND_STRUCT)) {
        compare_pointee(holder, element, "an array of");
    } else if (!suits_number(pointee, scalar_of(element))) {
        mismatch("an array of " + describe_element(element), holder,
                 fmt::format("it needs {}", scalar_name(pointee.scalar)));
    }
}

} // namespace kiln
