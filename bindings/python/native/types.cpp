// Device types, and the conversion of values that are no arguments of a launch.
#include "expose.hpp"

namespace binding {
namespace {

using Symbol = Handle<jitkiln_symbol>;
using Purpose = Describer::Purpose;

void expose_layouts(nb::module_& module) {
    QUERY(binary_get_param_name);
    QUERY(binary_get_param_layout);
    QUERY(binary_get_symbol_layout);
    QUERY(binary_get_spec_layout);
    QUERY(binary_find_layout);
    QUERY(layout_get_info);
    QUERY(layout_get_member_info);
    QUERY(layout_get_enumerator_info);
    QUERY(layout_get_dimension_info);
}

jitkiln_type define_record(std::size_t size, const nb::list& members, bool is_partial) {
    std::vector<jitkiln_field> fields;
    for (const nb::handle member : members) {
        fields.push_back({.struct_size = sizeof(jitkiln_field),
                          .name = to_text(member[0]),
                          .offset = nb::cast<std::size_t>(member[1]),
                          .count = nb::cast<std::size_t>(member[2]),
                          .element = nb::cast<jitkiln_type>(member[3])});
    }
    return get<jitkiln_type>(jitkiln_record_define, nullptr, size, fields.data(), fields.size(),
                             is_partial ? JITKILN_RECORD_PARTIAL : 0);
}

/// The bytes to write, or None if they are the value's own.
nb::object pack_for_symbol(const Symbol& symbol, std::size_t offset, nb::handle object,
                           nb::handle name) {
    Describer describer(Purpose::host_data);
    const jitkiln_value* const value = describer.describe(object, to_text(name));
    const void* data = nullptr;
    const auto size =
        get<std::size_t>(jitkiln_symbol_pack, symbol.raw(), offset, value, nullptr, 0, &data);
    if (data != nullptr) {
        return nb::none();
    }
    std::string room(size, '\0');
    get<std::size_t>(jitkiln_symbol_pack, symbol.raw(), offset, value, room.data(), size, &data);
    return nb::bytes(room.data(), size);
}

void write_member(const Symbol& symbol, nb::handle path, nb::handle object, nb::handle name) {
    Describer describer(Purpose::host_data);
    call(jitkiln_symbol_write_value, symbol.raw(), to_text(path),
         describer.describe(object, to_text(name)));
}

nb::bytes convert_value(nb::handle object, jitkiln_scalar scalar, std::size_t size) {
    Describer describer(Purpose::host_data);
    std::string room(size, '\0');
    call(jitkiln_value_convert, describer.describe(object, "the value"), scalar, room.data(), size);
    return nb::bytes(room.data(), size);
}

/// The bytes of the map, the array's address, and whether the array is read-only.
nb::tuple encode_tensor_map(nb::handle object, const nb::dict& settings) {
    const std::string label = "the array of a tensor map";
    Describer describer(Purpose::argument);
    StreamOrder order(0, {}, false);
    describer.export_for(&order);
    const jitkiln_value* const array = describer.describe(object, label);
    if (array->kind != JITKILN_VALUE_ARRAY) {
        raise(PyExc_TypeError, "a tensor map takes a device array, not " + type_of(object));
    }
    const auto sizes = [&](const char* name) {
        std::vector<std::uint32_t> found;
        for (const nb::handle size : nb::tuple(nb::object(settings[name]))) {
            found.push_back(to_unsigned(size, UINT32_MAX, name));
        }
        if (found.size() != array->rank) {
            raise(PyExc_ValueError, label + " has " + std::to_string(array->rank) +
                                        " dimensions, but " + name + " has " +
                                        std::to_string(found.size()));
        }
        return found;
    };
    const std::vector<std::uint32_t> box = sizes("box");
    const std::vector<std::uint32_t> steps = sizes("steps");
    jitkiln_tensor_map_config config{};
    config.struct_size = sizeof config;
    config.box = box.data();
    config.steps = steps.data();
    config.swizzle_bytes = to_unsigned(settings["swizzle_bytes"], UINT32_MAX, "swizzle_bytes");
    config.l2_promotion_bytes =
        to_unsigned(settings["l2_promotion_bytes"], UINT32_MAX, "l2_promotion_bytes");
    config.flags = nb::cast<bool>(settings["fill_nan"]) ? JITKILN_TENSOR_MAP_FILL_NAN : 0;
    std::array<char, JITKILN_TENSOR_MAP_BYTES> map{};
    call(jitkiln_tensor_map_encode, array, &config, map.data());
    return nb::make_tuple(nb::bytes(map.data(), map.size()), array->address,
                          (array->flags & JITKILN_VALUE_READ_ONLY) != 0);
}

} // namespace

void expose_types(nb::module_& module) {
    expose_layouts(module);
    module.def("record_define", define_record);
    module.def("symbol_pack", pack_for_symbol, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
    module.def("symbol_write_value", write_member, nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg());
    module.def("value_convert", convert_value);
    module.def("tensor_map_encode", encode_tensor_map);
}

} // namespace binding
