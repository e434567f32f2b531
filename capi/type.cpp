#include "build_handles.hpp"

#include "binary/target_types.hpp"

using namespace kiln;
using namespace kiln::capi;

const Type& capi::from_c(const jitkiln_layout* layout) {
    return need(reinterpret_cast<const Type*>(layout), "layout");
}

const jitkiln_layout* capi::to_c(const Type* type) {
    return reinterpret_cast<const jitkiln_layout*>(type);
}

jitkiln_status jitkiln_binary_get_param_name(const jitkiln_binary* binary, size_t target,
                                             size_t kernel, size_t index, const char** name,
                                             jitkiln_error** error) {
    return guard(error, [&] {
        const char*& out = result(name, "name");
        const KernelInfo& info = kernel_of(binary, target, kernel);
        at(info.params, index, "parameter");
        out = param_name(target_of(binary, target), info, index).c_str();
    });
}

jitkiln_status jitkiln_binary_get_param_layout(const jitkiln_binary* binary, size_t target,
                                               size_t kernel, size_t index,
                                               const jitkiln_layout** layout,
                                               jitkiln_error** error) {
    return guard(error, [&] {
        const jitkiln_layout*& out = result(layout, "layout");
        const KernelInfo& info = kernel_of(binary, target, kernel);
        at(info.params, index, "parameter");
        out = to_c(&param_type(target_of(binary, target), info, index));
    });
}

jitkiln_status jitkiln_binary_get_symbol_layout(const jitkiln_binary* binary, size_t target,
                                                size_t index, const jitkiln_layout** layout,
                                                jitkiln_error** error) {
    return guard(error, [&] {
        const jitkiln_layout*& out = result(layout, "layout");
        const Target& code = target_of(binary, target);
        out = to_c(&symbol_type(code, at(code.reflection.symbols, index, "symbol")));
    });
}

jitkiln_status jitkiln_binary_get_spec_layout(const jitkiln_binary* binary, size_t target,
                                              size_t index, const jitkiln_layout** layout,
                                              jitkiln_error** error) {
    return guard(error, [&] {
        const jitkiln_layout*& out = result(layout, "layout");
        const Target& code = target_of(binary, target);
        out = to_c(&spec_type(code, at(code.specs, index, "specialization constant")));
    });
}

jitkiln_status jitkiln_binary_find_layout(const jitkiln_binary* binary, size_t target,
                                          const char* name, const jitkiln_layout** layout,
                                          jitkiln_error** error) {
    return guard(error, [&] {
        const jitkiln_layout*& out = result(layout, "layout");
        out = to_c(&find_type(target_of(binary, target), text(name, "name")));
    });
}

jitkiln_status jitkiln_layout_get_info(const jitkiln_layout* layout, jitkiln_layout_info* info,
                                       jitkiln_error** error) {
    return guard(error, [&] {
        const Type& type = from_c(layout);
        give(info,
             {.struct_size = sizeof *info,
              .name = type.name.c_str(),
              .element = to_c(type.element),
              .size = type.size,
              .element_count = type.count,
              .member_count = type.members.size(),
              .enumerator_count = type.enumerators.size(),
              .dimension_count = type.view.dimensions.size(),
              .data_offset = type.view.data_offset,
              .form = type.form,
              .alignment = type.alignment,
              .scalar = type.scalar,
              .element_is_const = type.element_is_const ? 1 : 0,
              .has_members = type.has_members ? 1 : 0,
              .index_scalar = type.view.index,
              .order = type.view.order},
             "info");
    });
}

jitkiln_status jitkiln_layout_get_member_info(const jitkiln_layout* layout, size_t index,
                                              jitkiln_member_info* info, jitkiln_error** error) {
    return guard(error, [&] {
        const Member& member = at(from_c(layout).members, index, "member");
        give(info,
             {sizeof *info, member.name.c_str(), to_c(member.type), member.offset,
              member.is_base ? 1 : 0, member.bit_count, member.first_bit},
             "info");
    });
}

jitkiln_status jitkiln_layout_get_enumerator_info(const jitkiln_layout* layout, size_t index,
                                                  jitkiln_enumerator_info* info,
                                                  jitkiln_error** error) {
    return guard(error, [&] {
        const Enumerator& enumerator = at(from_c(layout).enumerators, index, "enumerator");
        give(info, {sizeof *info, enumerator.name.c_str(), enumerator.value}, "info");
    });
}

jitkiln_status jitkiln_layout_get_dimension_info(const jitkiln_layout* layout, size_t index,
                                                 jitkiln_dimension_info* info,
                                                 jitkiln_error** error) {
    return guard(error, [&] {
        const Dimension& dimension = at(from_c(layout).view.dimensions, index, "dimension");
        give(info,
             {sizeof *info, dimension.fixed_extent.value_or(0), dimension.extent_offset,
              dimension.stride_offset, dimension.fixed_extent ? 1 : 0},
             "info");
    });
}
