#include "types/type.hpp"

#include "base/serial.hpp"
#include "types/values.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace kiln {
namespace {

// In the order of jitkiln_scalar.
constexpr std::array<std::string_view, JITKILN_SCALAR_FLOAT8_E8M0 + 1> usual_names = {
    "",
    "bool",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned int",
    "long long",
    "unsigned long long",
    "__int128",
    "unsigned __int128",
    "__half",
    "__nv_bfloat16",
    "float",
    "double",
    "complex<float>",
    "complex<double>",
    "__nv_fp8_e4m3",
    "__nv_fp8_e5m2",
    "__nv_fp8_e8m0"};

} // namespace

Type& add_number(TypePool& pool, jitkiln_scalar scalar, std::string_view name) {
    Type& type = pool.emplace_back();
    type.form = JITKILN_FORM_NUMBER;
    type.name = name.empty() ? usual_names.at(scalar) : name;
    type.size = scalar_size(scalar);
    // Some libraries align a complex number only as its parts.
    const bool is_complex =
        scalar == JITKILN_SCALAR_COMPLEX64 || scalar == JITKILN_SCALAR_COMPLEX128;
    type.alignment = scalar_size(scalar) / (is_complex ? 2 : 1);
    type.scalar = scalar;
    return type;
}

const Type& add_summarized(TypePool& pool, const ValueType& summary, std::uint64_t size) {
    jitkiln_scalar scalar = summary.scalar;
    if (summary.kind == JITKILN_KIND_FLOAT && scalar == JITKILN_SCALAR_NONE && size >= 4) {
        scalar = size == 4 ? JITKILN_SCALAR_FLOAT32 : JITKILN_SCALAR_FLOAT64;
    }
    if (scalar != JITKILN_SCALAR_NONE && scalar_size(scalar) == size) {
        return add_number(pool, scalar, summary.name);
    }
    Type& type = pool.emplace_back();
    type.name = summary.name;
    type.size = size;
    const bool has_element = summary.element != JITKILN_SCALAR_NONE;
    if (summary.kind == JITKILN_KIND_POINTER && size == sizeof(std::uint64_t)) {
        type.form = JITKILN_FORM_POINTER;
        type.alignment = sizeof(std::uint64_t);
        type.element_is_const = summary.element_is_const;
        std::string_view pointee = summary.name;
        pointee.remove_prefix(pointee.starts_with("const ") ? 6 : 0);
        pointee = pointee.ends_with('*') ? pointee.substr(0, pointee.size() - 1) : "";
        Type& element = has_element ? add_number(pool, summary.element) : pool.emplace_back();
        element.name = pointee.empty() ? element.name : std::string(pointee);
        type.element = &element;
    } else if (has_element && size % scalar_size(summary.element) == 0) {
        type.form = JITKILN_FORM_ARRAY;
        type.element = &add_number(pool, summary.element);
        type.alignment = type.element->alignment;
        type.count = size / type.element->size;
    } else if (summary.kind == JITKILN_KIND_STRUCT) {
        type.form = JITKILN_FORM_STRUCT;
    }
    return type;
}

bool are_equal(const Type& a, const Type& b) {
    using Pair = std::pair<const Type*, const Type*>;
    std::set<Pair> seen;
    std::vector<Pair> waiting{{&a, &b}};
    const auto are_alike = [&](const Member& x, const Member& y) {
        waiting.emplace_back(x.type, y.type);
        return std::tie(x.name, x.offset, x.first_bit, x.bit_count) ==
               std::tie(y.name, y.offset, y.first_bit, y.bit_count);
    };
    while (!waiting.empty()) {
        const auto [x, y] = waiting.back();
        waiting.pop_back();
        if (x == nullptr || y == nullptr || x->size == 0 || y->size == 0 ||
            !seen.emplace(x, y).second) {
            continue;
        }
        if (x->form != y->form || x->size != y->size ||
            (x->form != JITKILN_FORM_ENUM && x->scalar != y->scalar) ||
            encode(x->enumerators, x->view) != encode(y->enumerators, y->view) ||
            !std::ranges::equal(x->members, y->members, are_alike)) {
            return false;
        }
        waiting.emplace_back(x->element, y->element);
    }
    return true;
}

} // namespace kiln
