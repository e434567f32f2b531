#include "types/values.hpp"

#include "types/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace kiln {
namespace {

struct ScalarFacts {
    const char* name;
    std::uint32_t size;
    jitkiln_kind kind;
};

// In the order of jitkiln_scalar.
constexpr std::array<ScalarFacts, JITKILN_SCALAR_FLOAT8_E8M0 + 1> scalars = {{
    {"", 0, JITKILN_KIND_UNKNOWN},          {"bool", 1, JITKILN_KIND_INTEGER},
    {"int8", 1, JITKILN_KIND_INTEGER},      {"uint8", 1, JITKILN_KIND_INTEGER},
    {"int16", 2, JITKILN_KIND_INTEGER},     {"uint16", 2, JITKILN_KIND_INTEGER},
    {"int32", 4, JITKILN_KIND_INTEGER},     {"uint32", 4, JITKILN_KIND_INTEGER},
    {"int64", 8, JITKILN_KIND_INTEGER},     {"uint64", 8, JITKILN_KIND_INTEGER},
    {"int128", 16, JITKILN_KIND_INTEGER},   {"uint128", 16, JITKILN_KIND_INTEGER},
    {"float16", 2, JITKILN_KIND_FLOAT},     {"bfloat16", 2, JITKILN_KIND_FLOAT},
    {"float32", 4, JITKILN_KIND_FLOAT},     {"float64", 8, JITKILN_KIND_FLOAT},
    {"complex64", 8, JITKILN_KIND_STRUCT},  {"complex128", 16, JITKILN_KIND_STRUCT},
    {"float8_e4m3", 1, JITKILN_KIND_FLOAT}, {"float8_e5m2", 1, JITKILN_KIND_FLOAT},
    {"float8_e8m0", 1, JITKILN_KIND_FLOAT},
}};

bool is_number(jitkiln_kind kind) {
    return kind == JITKILN_KIND_INTEGER || kind == JITKILN_KIND_FLOAT;
}

// The scalar that a jitkiln_type holds for a value of this type.
jitkiln_scalar telling_scalar(const ValueType& type) {
    return is_number(type.kind) ? type.scalar : type.element;
}

bool are_alike(jitkiln_scalar declared, jitkiln_scalar given, bool signs_count) {
    if (declared == given || declared == JITKILN_SCALAR_NONE || given == JITKILN_SCALAR_NONE) {
        return true;
    }
    const ScalarFacts& a = scalars.at(declared);
    const ScalarFacts& b = scalars.at(given);
    if (is_float8(declared) != is_float8(given)) {
        return a.size == b.size && signs_count; // a pointer to bytes suits fp8
    }
    return a.kind == JITKILN_KIND_INTEGER && b.kind == JITKILN_KIND_INTEGER && a.size == b.size &&
           (!signs_count || a.size == 1);
}

} // namespace

std::uint32_t scalar_size(jitkiln_scalar scalar) {
    return scalars.at(scalar).size;
}

const char* scalar_name(jitkiln_scalar scalar) {
    return scalars.at(scalar).name;
}

jitkiln_type type_of_scalar(jitkiln_scalar scalar) {
    const ScalarFacts& facts = scalars.at(scalar);
    return JITKILN_TYPE(facts.kind, std::max(facts.size, 1U), scalar);
}

bool is_valid_type(jitkiln_type type) {
    const jitkiln_kind kind = kind_of(type);
    const std::uint32_t size = size_of(type);
    if (size == 0 || kind > JITKILN_KIND_STRUCT || scalar_of(type) > JITKILN_SCALAR_FLOAT8_E8M0) {
        return false;
    }
    const ScalarFacts& scalar = scalars[scalar_of(type)];
    if (kind == JITKILN_KIND_POINTER) {
        return size == sizeof(std::uint64_t);
    }
    return scalar.size == 0 ||
           (kind == JITKILN_KIND_STRUCT ? size % scalar.size == 0
                                        : kind == scalar.kind && size == scalar.size);
}

ValueType declared_type(jitkiln_type type) {
    ValueType declared;
    declared.kind = kind_of(type) == JITKILN_KIND_UNKNOWN ? JITKILN_KIND_STRUCT : kind_of(type);
    (is_number(declared.kind) ? declared.scalar : declared.element) = scalar_of(type);
    if (type == JITKILN_TYPE_FLOAT32 || type == JITKILN_TYPE_FLOAT64) {
        declared.scalar = size_of(type) == 4 ? JITKILN_SCALAR_FLOAT32 : JITKILN_SCALAR_FLOAT64;
    }
    return declared;
}

bool accepts(const ValueType& declared, std::uint32_t size, jitkiln_type given) {
    if (size_of(given) != size || !is_valid_type(given)) {
        return false;
    }
    const jitkiln_kind kind = kind_of(given);
    // To a caller or a bundle that does not know fp8, it is a struct.
    if ((kind == JITKILN_KIND_STRUCT && scalar_of(given) == JITKILN_SCALAR_NONE &&
         is_float8(declared.scalar)) ||
        (kind == JITKILN_KIND_FLOAT && is_float8(scalar_of(given)) &&
         declared.kind == JITKILN_KIND_STRUCT && declared.scalar == JITKILN_SCALAR_NONE)) {
        return true;
    }
    return kind == JITKILN_KIND_UNKNOWN || declared.kind == JITKILN_KIND_UNKNOWN ||
           (kind == declared.kind &&
            are_alike(telling_scalar(declared), scalar_of(given), kind == JITKILN_KIND_POINTER));
}

std::string describe_value(jitkiln_type given) {
    if (!is_valid_type(given)) {
        return fmt::format("of type {:#x}, which is no jitkiln_type", given);
    }
    const std::uint32_t size = size_of(given);
    const std::string sized = fmt::format("{} {}-byte", size == 8 ? "an" : "a", size);
    const ScalarFacts& scalar = scalars[scalar_of(given)];
    switch (kind_of(given)) {
    case JITKILN_KIND_POINTER:
        return scalar.size == 0 ? "a pointer" : fmt::format("a pointer to {}", scalar.name);
    case JITKILN_KIND_INTEGER:
        return sized + " integer";
    case JITKILN_KIND_FLOAT:
        return size <= 2 && scalar.size != 0 ? fmt::format("a {}", scalar.name) : sized + " float";
    case JITKILN_KIND_STRUCT:
        return scalar.size == 0 ? sized + " struct"
                                : fmt::format("an array of {} {}", size / scalar.size, scalar.name);
    default:
        return fmt::format("{} raw bytes", size);
    }
}

std::string describe_type(const ValueType& type, std::uint32_t size) {
    const std::string bytes = fmt::format("{} byte{}", size, size == 1 ? "" : "s");
    if (!type.name.empty()) {
        return fmt::format("'{}' ({})", type.name, bytes);
    }
    const jitkiln_type word = JITKILN_TYPE(type.kind, size, telling_scalar(type));
    return type.kind != JITKILN_KIND_UNKNOWN && is_valid_type(word) ? describe_value(word) : bytes;
}

} // namespace kiln
