#include "types/library_types.hpp"

#include "base/text.hpp"
#include "types/names.hpp"
#include "types/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

namespace kiln {
namespace {

struct PackedFloats {
    std::string_view name;
    jitkiln_scalar scalar;
    std::uint32_t count;
};

constexpr PackedFloats packed_floats[] = {
    {"__half", JITKILN_SCALAR_FLOAT16, 1},
    {"__half2", JITKILN_SCALAR_FLOAT16, 2},
    {"__nv_bfloat16", JITKILN_SCALAR_BFLOAT16, 1},
    {"__nv_bfloat162", JITKILN_SCALAR_BFLOAT16, 2},
    {"__nv_fp8_e4m3", JITKILN_SCALAR_FLOAT8_E4M3, 1},
    {"__nv_fp8x2_e4m3", JITKILN_SCALAR_FLOAT8_E4M3, 2},
    {"__nv_fp8x4_e4m3", JITKILN_SCALAR_FLOAT8_E4M3, 4},
    {"__nv_fp8_e5m2", JITKILN_SCALAR_FLOAT8_E5M2, 1},
    {"__nv_fp8x2_e5m2", JITKILN_SCALAR_FLOAT8_E5M2, 2},
    {"__nv_fp8x4_e5m2", JITKILN_SCALAR_FLOAT8_E5M2, 4},
    {"__nv_fp8_e8m0", JITKILN_SCALAR_FLOAT8_E8M0, 1},
    {"__nv_fp8x2_e8m0", JITKILN_SCALAR_FLOAT8_E8M0, 2},
    {"__nv_fp8x4_e8m0", JITKILN_SCALAR_FLOAT8_E8M0, 4},
};

Type& add_vector(TypePool& pool, std::string_view name, jitkiln_scalar scalar,
                 std::uint32_t count) {
    Type& type = pool.emplace_back();
    type.form = JITKILN_FORM_VECTOR;
    type.name = name;
    type.element = &add_number(pool, scalar);
    type.count = count;
    const std::uint32_t size = scalar_size(scalar);
    type.size = std::uint64_t{count} * size;
    type.alignment = count == 3 ? size : std::min(count * size, name.ends_with("_32a") ? 32U : 16U);
    // Several 8-bit floats share one member.
    type.has_members = !name.starts_with("__nv_fp8");
    for (std::uint32_t i = 0; type.has_members && i < count; ++i) {
        type.members.push_back({std::string(1, "xyzw"[i]), type.element, std::uint64_t{i} * size});
    }
    return type;
}

const Type* add_number_or_vector(TypePool& pool, std::string_view name) {
    if (const auto* found = std::ranges::find(packed_floats, name, &PackedFloats::name);
        found != std::end(packed_floats)) {
        return found->count == 1 ? &add_number(pool, found->scalar)
                                 : &add_vector(pool, name, found->scalar, found->count);
    }
    if (const jitkiln_scalar scalar = describe_type(name).scalar; scalar != JITKILN_SCALAR_NONE) {
        return &add_number(pool, scalar, name);
    }
    const std::size_t digit = name.find_first_of("1234");
    const jitkiln_scalar element = element_of_type(name);
    if (element == JITKILN_SCALAR_NONE || name.find_first_of("<[") != std::string_view::npos) {
        return nullptr;
    }
    return &add_vector(pool, name, element, name[digit] - '0');
}

struct Leaf {
    const Type* type;
    std::uint64_t offset;
};

// The numbers and pointers that a small type consists of. False if it has others, or too many.
bool find_leaves(const Type& type, std::uint64_t offset, std::vector<Leaf>& leaves, int& budget) {
    if (--budget < 0) {
        return false;
    }
    if (type.form == JITKILN_FORM_NUMBER || type.form == JITKILN_FORM_POINTER) {
        leaves.push_back({&type, offset});
        return true;
    }
    for (std::uint64_t i = 0; type.form == JITKILN_FORM_ARRAY && i < type.count; ++i) {
        if (!find_leaves(*type.element, offset + i * type.element->size, leaves, budget)) {
            return false;
        }
    }
    return type.form == JITKILN_FORM_ARRAY ||
           (type.form == JITKILN_FORM_STRUCT && type.has_members &&
            std::ranges::all_of(type.members, [&](const Member& member) {
                return member.bit_count == 0 &&
                       find_leaves(*member.type, offset + member.offset, leaves, budget);
            }));
}

std::vector<Leaf> leaves_of(const Type& type) {
    std::vector<Leaf> leaves;
    int budget = 1000;
    return find_leaves(type, 0, leaves, budget) ? leaves : std::vector<Leaf>();
}

// "extents" for "cuda::std::extents<int, 3>"
std::string_view bare_name(std::string_view name) {
    name = name.substr(0, name.find('<'));
    return name.substr(name.rfind(':') + 1);
}

// The views keep only the extents that are not fixed, then any strides, in their order.
void make_view(Type& type, jitkiln_form form, jitkiln_order order, jitkiln_scalar index,
               std::span<const std::string> extents) {
    std::vector<Leaf> numbers = leaves_of(type);
    index = index == JITKILN_SCALAR_NONE && numbers.size() > 1 ? numbers[1].type->scalar : index;
    if (numbers.empty() || numbers[0].type->form != JITKILN_FORM_POINTER ||
        index < JITKILN_SCALAR_INT8 || index > JITKILN_SCALAR_UINT64) {
        return;
    }
    View view{numbers[0].offset, index, order, {}};
    std::size_t used = 1;
    bool fits = true;
    const auto next_offset = [&] {
        fits = fits && used < numbers.size() && numbers[used].type->scalar == index;
        return fits ? numbers[used++].offset : 0;
    };
    for (const std::string& text : extents) {
        std::uint64_t extent = 0;
        fits = fits &&
               std::from_chars(text.data(), text.data() + text.size(), extent).ec == std::errc();
        view.dimensions.push_back(extent == UINT64_MAX ? Dimension{std::nullopt, next_offset()}
                                                       : Dimension{extent});
    }
    for (Dimension& dimension : view.dimensions) {
        dimension.stride_offset = order == JITKILN_ORDER_STRIDED ? next_offset() : 0;
    }
    if (fits && used == numbers.size()) {
        type.form = form;
        type.element = numbers[0].type->element;
        type.element_is_const = numbers[0].type->element_is_const;
        type.view = std::move(view);
        type.members.clear();
        type.has_members = false;
    }
}

// The type has been found to be small.
std::string name_of_extents(const Type& type) {
    std::string name = bare_name(type.name) == "extents" ? type.name : "";
    for (const Member& member : type.members) {
        name = name.empty() ? name_of_extents(*member.type) : name;
    }
    return name;
}

// `name` has the arguments of an mdspan, or of its base: a pointer, a mapping and an accessor.
void try_mdspan(Type& type, std::string_view name) {
    constexpr std::string_view mapping = "::mapping<";
    std::vector<std::string> arguments = template_arguments(name);
    if (arguments.size() == 3 && contains(arguments[1], mapping)) {
        const std::string both = arguments[1];
        arguments[1] = both.substr(0, both.find(mapping));
        arguments.insert(arguments.begin() + 1, join(template_arguments(both), ", "));
    }
    if (arguments.size() == 4 && bare_name(arguments[1]) != "extents" && !leaves_of(type).empty()) {
        arguments[1] = name_of_extents(type); // it was spelt by a typedef
    }
    if (arguments.size() != 4 || bare_name(arguments[1]) != "extents" ||
        bare_name(arguments[3]) != "default_accessor") {
        return;
    }
    constexpr std::array layouts{"layout_right", "layout_left", "layout_stride"};
    const auto* layout = std::ranges::find(layouts, bare_name(arguments[2]));
    const std::vector<std::string> extents = template_arguments(arguments[1]);
    if (layout != layouts.end() && !extents.empty()) {
        make_view(type, JITKILN_FORM_MDSPAN,
                  JITKILN_ORDER_ROW_MAJOR + static_cast<jitkiln_order>(layout - layouts.begin()),
                  describe_type(extents[0]).scalar, std::span(extents).subspan(1));
    }
    // The debug information may call the extents by any typedef, such as "type".
    if (type.form == JITKILN_FORM_MDSPAN && type.name.starts_with("mdspan<")) {
        type.name =
            fmt::format("mdspan<{}, extents<{}>, {}>", join(template_arguments(arguments[3]), ""),
                        join(extents, ", "), bare_name(arguments[2]));
    }
}

// libstdc++ and libcu++ keep each element in a base that is named after its index.
void find_tuple_elements(const Type& type, std::uint64_t offset,
                         std::map<std::size_t, Member>& elements, int& budget) {
    const std::string_view name = bare_name(type.name);
    const bool holds_element = name == "_Head_base" || name == "__tuple_leaf";
    for (Member member : type.members) {
        member.offset += offset;
        if (--budget < 0) {
            return;
        }
        if (!holds_element) {
            find_tuple_elements(*member.type, member.offset, elements, budget);
        } else if (!member.type->has_members || !member.type->members.empty()) {
            std::size_t index = 0;
            const std::string_view rest =
                std::string_view(type.name).substr(type.name.find('<') + 1);
            std::from_chars(rest.begin(), rest.end(), index);
            elements[index] = {std::to_string(index), member.type, member.offset};
        }
    }
}

// The libraries lay out the elements in opposite orders, so they go by their indexes.
void recognize_tuple(Type& type) {
    std::map<std::size_t, Member> elements;
    int budget = 2000;
    find_tuple_elements(type, 0, elements, budget);
    if (budget >= 0 && !elements.empty()) {
        type.members.clear();
        for (auto& [index, element] : elements) {
            type.members.push_back(std::move(element));
        }
    }
}

void recognize_template(Type& type, std::string_view own_name) {
    const std::string_view name = bare_name(own_name);
    const Member first = type.members.front();
    // A user's type may have one of these names, but the libraries' members have reserved ones.
    const std::string_view inner = first.is_base ? bare_name(first.type->name) : first.name;
    if (!inner.starts_with('_') && !contains(type.name, "thrust::")) {
        return;
    }
    if (name == "array" && type.members.size() == 1 && first.type->form == JITKILN_FORM_ARRAY) {
        std::string whole_name = std::move(type.name);
        type = *first.type;
        type.name = std::move(whole_name);
    } else if (const std::vector<std::string> arguments = template_arguments(own_name);
               name == "span" && arguments.size() == 2) {
        make_view(type, JITKILN_FORM_SPAN, JITKILN_ORDER_ROW_MAJOR, JITKILN_SCALAR_UINT64,
                  std::span(arguments).subspan(1));
    } else if (name == "tuple") {
        recognize_tuple(type);
    } else if (name == "mdspan") {
        for (const std::string& spelling : {type.name, first.type->name}) {
            try_mdspan(type, spelling);
        }
    }
}

void recognize_complex(TypePool& pool, Type& type) {
    const std::vector<Leaf> parts = leaves_of(type);
    const jitkiln_scalar part = parts.size() == 2 ? parts[0].type->scalar : JITKILN_SCALAR_NONE;
    const std::string& first = type.members.front().name;
    if ((part == JITKILN_SCALAR_FLOAT32 || part == JITKILN_SCALAR_FLOAT64) &&
        parts[1].type->scalar == part && type.size == 2 * parts[0].type->size &&
        (first.starts_with('_') || first == "data")) {
        type = add_number(
            pool, type.size == 8 ? JITKILN_SCALAR_COMPLEX64 : JITKILN_SCALAR_COMPLEX128, type.name);
    }
}

} // namespace

const Type* add_by_name(TypePool& pool, std::string_view name) {
    Type type;
    type.name = name;
    std::string_view inner = name.substr(name.starts_with("const ") ? 6 : 0);
    if (inner.ends_with('*')) {
        inner.remove_suffix(1);
        inner.remove_suffix(inner.ends_with(" volatile") ? 9 : 0);
        type.form = JITKILN_FORM_POINTER;
        type.size = type.alignment = sizeof(std::uint64_t);
        type.element_is_const = name.starts_with("const ");
        type.element = inner.ends_with('*') ? nullptr : add_by_name(pool, inner);
    } else if (const std::size_t open = inner.find('['); open != std::string_view::npos) {
        std::uint32_t count = 0;
        const char* end = std::from_chars(&inner[open] + 1, inner.end(), count).ptr;
        type.form = JITKILN_FORM_ARRAY;
        type.count = count;
        type.element = std::string_view(end, inner.end()) == "]"
                           ? add_number_or_vector(pool, trim(inner.substr(0, open)))
                           : nullptr;
        type.size = type.element != nullptr ? count * type.element->size : 0;
        type.alignment = type.element != nullptr ? type.element->alignment : 0;
    } else {
        return inner == "void" ? &pool.emplace_back(type) : add_number_or_vector(pool, inner);
    }
    return type.element != nullptr ? &pool.emplace_back(std::move(type)) : nullptr;
}

void recognize(TypePool& pool, Type& type, std::string_view own_name) {
    if (type.form != JITKILN_FORM_STRUCT || type.members.empty()) {
        return;
    }
    if (bare_name(own_name) == "complex") {
        recognize_complex(pool, type);
    } else if (contains(own_name, "<")) {
        recognize_template(type, own_name);
    } else if (const Type* known = add_number_or_vector(pool, type.name);
               known != nullptr && known->size == type.size) {
        // A type in a namespace may be named as one of CUDA's.
        const auto is_alike = [](const Member& a, const Member& b) {
            return a.name == b.name && a.type->scalar == b.type->scalar;
        };
        if (!known->has_members || std::ranges::equal(known->members, type.members, is_alike)) {
            type = *known;
        }
    }
}

} // namespace kiln
