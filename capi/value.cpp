#include "runtime_handles.hpp"

#include "base/limits.hpp"
#include "runtime/tensor_map.hpp"
#include "types/convert.hpp"
#include "types/records.hpp"

using namespace kiln;
using namespace kiln::capi;

jitkiln_status jitkiln_record_define(const char* name, size_t size, const jitkiln_field* fields,
                                     size_t count, uint32_t flags, jitkiln_type* record,
                                     jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_type& made = need(record, "record");
        if (count > limits::items) {
            fail(JITKILN_ERROR_LIMIT, "a record has {} fields, and the limit is {}", count,
                 limits::items);
        }
        HostRecord described{std::string(optional_text(name, "name")), size, flags, {}};
        for (size_t i = 0; i < count; ++i) {
            const jitkiln_field field = take_item(&need(fields, "fields"), i, "fields");
            described.fields.push_back({std::string(optional_text(field.name, "fields[i].name")),
                                        field.offset, field.count, field.element});
        }
        made = define_record(std::move(described));
    });
}

jitkiln_status jitkiln_kernel_pack_argument(const jitkiln_kernel* kernel, size_t index,
                                            const char* path, const jitkiln_value* value,
                                            void* data, size_t size, jitkiln_error** error) {
    return guard(error, [&] {
        const Parameters& parameters = need(kernel, "kernel").value.parameters();
        const std::uint32_t wanted = at(parameters.kernel().params, index, "parameter").size;
        if (size != wanted) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT,
                 "kernel '{}': argument {} has {} bytes, but the room for it has {}",
                 parameters.kernel().name, index + 1, wanted, size);
        }
        char* const to = &need(static_cast<char*>(data), "data");
        with_struct(value, "value", [&](const jitkiln_value& known) {
            parameters.pack(index, optional_text(path, "path"), known, to);
        });
    });
}

jitkiln_status jitkiln_value_convert(const jitkiln_value* value, jitkiln_scalar scalar, void* data,
                                     size_t size, jitkiln_error** error) {
    return guard(error, [&] {
        pack_numbers(take(value, "value"), scalar, array(static_cast<char*>(data), size, "data"));
    });
}

jitkiln_status jitkiln_tensor_map_encode(const jitkiln_value* array,
                                         const jitkiln_tensor_map_config* config, void* map,
                                         jitkiln_error** error) {
    return guard(error, [&] {
        encode_tensor_map(take(array, "array"), take(config, "config"),
                          &need(static_cast<char*>(map), "map"));
    });
}
