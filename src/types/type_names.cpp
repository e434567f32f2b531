// What the name of a C++ type tells about its values.
#include "base/text.hpp"
#include "types/names.hpp"
#include "types/numbers.hpp"

#include <algorithm>

namespace kiln {
namespace {

struct Known {
    std::string_view name;
    jitkiln_scalar scalar;
};

constexpr Known known_types[] = {
    {"bool", JITKILN_SCALAR_BOOL},
    {"char", JITKILN_SCALAR_INT8},
    {"signed char", JITKILN_SCALAR_INT8},
    {"unsigned char", JITKILN_SCALAR_UINT8},
    {"char8_t", JITKILN_SCALAR_UINT8},
    {"short", JITKILN_SCALAR_INT16},
    {"unsigned short", JITKILN_SCALAR_UINT16},
    {"char16_t", JITKILN_SCALAR_UINT16},
    {"int", JITKILN_SCALAR_INT32},
    {"wchar_t", JITKILN_SCALAR_INT32},
    {"unsigned int", JITKILN_SCALAR_UINT32},
    {"char32_t", JITKILN_SCALAR_UINT32},
    {"long", JITKILN_SCALAR_INT64},
    {"long long", JITKILN_SCALAR_INT64},
    {"unsigned long", JITKILN_SCALAR_UINT64},
    {"unsigned long long", JITKILN_SCALAR_UINT64},
    {"__int128", JITKILN_SCALAR_INT128},
    {"unsigned __int128", JITKILN_SCALAR_UINT128},
    {"__half", JITKILN_SCALAR_FLOAT16},
    {"_Float16", JITKILN_SCALAR_FLOAT16},
    {"__nv_bfloat16", JITKILN_SCALAR_BFLOAT16},
    {"float", JITKILN_SCALAR_FLOAT32},
    {"double", JITKILN_SCALAR_FLOAT64},
};

bool remove_suffix(std::string_view& text, std::string_view suffix) {
    const bool found = text.ends_with(suffix);
    text.remove_suffix(found ? suffix.size() : 0);
    return found;
}

/// Says whether one of them was const.
bool remove_qualifiers(std::string_view& type) {
    bool is_const = false;
    for (;;) {
        if (remove_suffix(type, " const")) {
            is_const = true;
        } else if (!remove_suffix(type, " volatile") && !remove_suffix(type, " restrict")) {
            return is_const;
        }
    }
}

jitkiln_scalar known_scalar(std::string_view type) {
    const auto* found = std::ranges::find(known_types, type, &Known::name);
    return found != std::end(known_types) ? found->scalar : JITKILN_SCALAR_NONE;
}

/// CUDA names its vector types after their elements, as in uchar4, longlong2 and double4_32a.
jitkiln_scalar vector_element(std::string_view type) {
    if (!remove_suffix(type, "_16a")) {
        remove_suffix(type, "_32a");
    }
    if (type.size() < 4 || type.back() < '1' || type.back() > '4') {
        return JITKILN_SCALAR_NONE;
    }
    if (type == "dim3") {
        return JITKILN_SCALAR_UINT32;
    }
    type.remove_suffix(1);
    const bool is_unsigned = type.starts_with('u');
    type.remove_prefix(is_unsigned ? 1 : 0);
    return type == "bool" ? JITKILN_SCALAR_NONE
                          : known_scalar(std::string(is_unsigned ? "unsigned " : "") +
                                         std::string(type == "longlong" ? "long long" : type));
}

jitkiln_scalar scalar_named(std::string_view type) {
    const bool is_standard = starts_with_any(type, {"std::", "cuda::", "thrust::"});
    if (is_standard && type.ends_with("::complex<float>")) {
        return JITKILN_SCALAR_COMPLEX64;
    }
    return is_standard && type.ends_with("::complex<double>") ? JITKILN_SCALAR_COMPLEX128
                                                              : known_scalar(type);
}

/// As in "float (*) [4]" and "int (*)(int)", but not inside template arguments.
bool has_inner_pointer(std::string_view type) {
    int depth = 0;
    for (std::size_t at = 0; at < type.size(); ++at) {
        depth += type[at] == '<' ? 1 : type[at] == '>' ? -1 : 0;
        if (depth == 0 && (type.substr(at, 3) == " (*" || type.substr(at, 3) == " (&")) {
            return !type.starts_with("decltype");
        }
    }
    return false;
}

/// "const float*" for "float const*".
std::string with_leading_const(std::string_view type) {
    const std::size_t closing = type.rfind('>');
    const std::size_t end = std::min(
        type.find_first_of("*&([", closing == std::string_view::npos ? 0 : closing), type.size());
    std::string_view base = type.substr(0, end);
    if (!remove_suffix(base, " const")) {
        return std::string(type);
    }
    return "const " + std::string(base) + std::string(type.substr(end));
}

} // namespace

ValueType describe_type(std::string_view type) {
    ValueType result;
    remove_qualifiers(type);
    result.name = with_leading_const(type);
    if (type.ends_with("::*")) {
        return result;
    }
    if (remove_suffix(type, "*") || remove_suffix(type, "&&") || remove_suffix(type, "&")) {
        result.kind = JITKILN_KIND_POINTER;
        result.element_is_const = remove_qualifiers(type);
        result.element = scalar_named(type);
    } else if (has_inner_pointer(type) || type == "decltype(nullptr)") {
        result.kind = JITKILN_KIND_POINTER;
    } else if (known_scalar(type) != JITKILN_SCALAR_NONE) {
        result.scalar = known_scalar(type);
        result.kind = is_integer_scalar(result.scalar) ? JITKILN_KIND_INTEGER : JITKILN_KIND_FLOAT;
    } else if (scalar_named(type) != JITKILN_SCALAR_NONE ||
               vector_element(type) != JITKILN_SCALAR_NONE) {
        result.scalar = scalar_named(type);
        result.kind = JITKILN_KIND_STRUCT;
    }
    return result;
}

jitkiln_scalar element_of_type(std::string_view type) {
    type = trim(type.substr(0, type.ends_with(']') ? type.find('[') : type.size()));
    const std::size_t open = type.find('<') + 1;
    if ((type.starts_with("std::") || type.starts_with("cuda::std::")) &&
        type.substr(0, open).ends_with("::array<") && type.ends_with('>')) {
        return describe_type(type.substr(open, type.rfind(',') - open)).scalar;
    }
    return vector_element(type);
}

} // namespace kiln
