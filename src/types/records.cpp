#include "types/records.hpp"

#include "base/error.hpp"
#include "types/numbers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

namespace kiln {
namespace {

// A hash table that only grows. It has no lock, so a forked child can go on using its types.
constexpr std::size_t most_records = 65536;
constinit std::array<std::atomic<const HostRecord*>, most_records> known_records{};

constexpr std::uint64_t largest_record = std::uint64_t{1} << 48U;
constexpr std::uint64_t largest_plain_type = (1U << 24U) - 1;

std::uint64_t end_of(const HostField& field) {
    return field.offset + field.count * element_size(field.element);
}

// Fields that overlap are a union, of which any bytes can be right.
std::vector<HostField> set_apart(std::vector<HostField> fields) {
    std::stable_sort(fields.begin(), fields.end(),
                     [](const HostField& a, const HostField& b) { return a.offset < b.offset; });
    std::vector<HostField> apart;
    for (HostField& field : fields) {
        if (apart.empty() || field.offset >= end_of(apart.back())) {
            apart.push_back(std::move(field));
        } else {
            HostField& last = apart.back();
            last = {"", last.offset, std::max(end_of(last), end_of(field)) - last.offset,
                    JITKILN_TYPE_BYTES(1)};
        }
    }
    return apart;
}

void check_and_arrange(HostRecord& record) {
    if (record.size == 0 || record.size > largest_record || record.flags > JITKILN_RECORD_PARTIAL) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "record '{}' cannot have {} bytes and the flags {:#x}",
             record.name, record.size, record.flags);
    }
    for (HostField& field : record.fields) {
        field.element = element_type(field.element);
        field.count = std::max<std::uint64_t>(field.count, 1);
        if (field.offset > record.size ||
            field.count > (record.size - field.offset) / element_size(field.element)) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "field '{}' at offset {} does not lie within the {} bytes of record '{}'",
                 field.name, field.offset, record.size, record.name);
        }
        if (has_record(field.element)) {
            record.depth = std::max(record.depth, record_of(field.element).depth + 1);
        }
    }
    if (record.depth >= deepest_value) {
        fail(JITKILN_ERROR_LIMIT, "record '{}' is nested more than {} deep", record.name,
             deepest_value);
    }
    record.fields = set_apart(std::move(record.fields));
}

std::size_t hash_of_record(const HostRecord& record) {
    const std::hash<std::string> text;
    std::size_t hash = text(record.name) + record.size;
    for (const HostField& field : record.fields) {
        hash = hash * 31 + text(field.name) + field.offset * 7 + field.count * 3 + field.element;
    }
    return hash;
}

} // namespace

jitkiln_type define_record(HostRecord record) {
    check_and_arrange(record);
    auto fresh = std::make_unique<const HostRecord>(std::move(record));
    const std::size_t first = hash_of_record(*fresh);
    for (std::size_t step = 0; step < most_records; ++step) {
        const std::size_t index = (first + step) % most_records;
        const HostRecord* there = nullptr;
        if (known_records[index].compare_exchange_strong(there, fresh.get())) {
            there = fresh.release();
        }
        if (!fresh || *there == *fresh) {
            return JITKILN_TYPE(record_kind, index + 1, JITKILN_SCALAR_NONE);
        }
    }
    fail(JITKILN_ERROR_LIMIT, "a process can define at most {} different records", most_records);
}

const HostRecord& record_of(jitkiln_type type) {
    const std::size_t index = std::size_t{size_of(type)} - 1;
    const HostRecord* const record = index < most_records && scalar_of(type) == JITKILN_SCALAR_NONE
                                         ? known_records[index].load(std::memory_order_acquire)
                                         : nullptr;
    if (record == nullptr) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT,
             "{:#x} is no jitkiln_type; that of a record comes from jitkiln_record_define", type);
    }
    return *record;
}

jitkiln_type element_type(jitkiln_type element) {
    if (element <= JITKILN_SCALAR_FLOAT8_E8M0) {
        return type_of_scalar(static_cast<jitkiln_scalar>(element));
    }
    if (has_record(element)) {
        static_cast<void>(record_of(element));
    } else if (!is_valid_type(element)) {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "the element {:#x} is no scalar and no jitkiln_type",
             element);
    }
    return element;
}

std::uint64_t element_size(jitkiln_type type) {
    return kind_of(type) == record_kind ? record_of(type).size : size_of(without_record(type));
}

jitkiln_type without_record(jitkiln_type type) {
    if (!has_record(type)) {
        return type;
    }
    const std::uint64_t size = std::min(record_of(type).size, largest_plain_type);
    return kind_of(type) == record_kind ? JITKILN_TYPE_STRUCT(size)
                                        : jitkiln_type{JITKILN_TYPE_POINTER};
}

std::string describe_element(jitkiln_type type) {
    const jitkiln_scalar scalar = scalar_of(type);
    switch (kind_of(type)) {
    case record_kind: {
        const HostRecord& record = record_of(type);
        return fmt::format("{}-byte records{}", record.size,
                           record.name.empty() ? "" : " '" + record.name + "'");
    }
    case record_pointer_kind:
        return "pointer to " + describe_element(type - 1);
    case JITKILN_KIND_POINTER:
        return scalar == JITKILN_SCALAR_NONE ? "pointer"
                                             : fmt::format("pointer to {}", scalar_name(scalar));
    case JITKILN_KIND_INTEGER:
    case JITKILN_KIND_FLOAT:
        if (scalar == JITKILN_SCALAR_NONE) {
            return fmt::format("{}{}", kind_of(type) == JITKILN_KIND_FLOAT ? "float" : "int",
                               8 * size_of(type));
        }
        [[fallthrough]];
    default:
        return scalar != JITKILN_SCALAR_NONE ? scalar_name(scalar)
                                             : fmt::format("{}-byte items", size_of(type));
    }
}

} // namespace kiln
