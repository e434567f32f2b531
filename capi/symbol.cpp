#include "runtime_handles.hpp"

#include <algorithm>

using namespace kiln;
using namespace kiln::capi;

namespace {

std::span<char> writable(void* data, size_t size) {
    return array(static_cast<char*>(data), size, "data");
}

} // namespace

jitkiln_status jitkiln_module_get_symbol(const jitkiln_module* module, const char* name,
                                         jitkiln_symbol** symbol, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_symbol*& made = result(symbol, "symbol");
        made = new jitkiln_symbol(Symbol(need(module, "module").value, text(name, "name")));
    });
}

jitkiln_symbol* jitkiln_symbol_retain(jitkiln_symbol* symbol) {
    return retain(symbol);
}

void jitkiln_symbol_release(jitkiln_symbol* symbol) {
    release(symbol);
}

jitkiln_status jitkiln_symbol_get_info(const jitkiln_symbol* symbol, jitkiln_symbol_info* info,
                                       jitkiln_error** error) {
    return guard(error, [&] { give(info, to_c(need(symbol, "symbol").value.info()), "info"); });
}

jitkiln_status jitkiln_symbol_get_address(jitkiln_symbol* symbol, void* stream, uint64_t* address,
                                          jitkiln_error** error) {
    return guard(error, [&] {
        uint64_t& found = need(address, "address");
        found = need(symbol, "symbol").value.address(stream);
    });
}

jitkiln_status jitkiln_symbol_write(jitkiln_symbol* symbol, size_t offset, const void* data,
                                    size_t size, jitkiln_error** error) {
    return guard(
        error, [&] { need(symbol, "symbol").value.write_now(offset, bytes(data, size, "data")); });
}

jitkiln_status jitkiln_symbol_read(const jitkiln_symbol* symbol, size_t offset, void* data,
                                   size_t size, jitkiln_error** error) {
    return guard(error,
                 [&] { need(symbol, "symbol").value.read_now(offset, writable(data, size)); });
}

jitkiln_status jitkiln_symbol_write_async(jitkiln_symbol* symbol, size_t offset, const void* data,
                                          size_t size, void* stream, jitkiln_error** error) {
    return guard(error, [&] {
        need(symbol, "symbol").value.write(offset, bytes(data, size, "data"), Place(stream));
    });
}

jitkiln_status jitkiln_symbol_read_async(const jitkiln_symbol* symbol, size_t offset, void* data,
                                         size_t size, void* stream, jitkiln_error** error) {
    return guard(error, [&] {
        need(symbol, "symbol").value.read(offset, writable(data, size), Place(stream));
    });
}

jitkiln_status jitkiln_symbol_write_everywhere(jitkiln_symbol* symbol, size_t offset,
                                               const void* data, size_t size,
                                               jitkiln_error** error) {
    return guard(error, [&] {
        need(symbol, "symbol").value.write_everywhere(offset, bytes(data, size, "data"));
    });
}

jitkiln_status jitkiln_symbol_pack(const jitkiln_symbol* symbol, size_t offset,
                                   const jitkiln_value* value, void* room, size_t room_size,
                                   const void** data, size_t* size, jitkiln_error** error) {
    return guard(error, [&] {
        const void*& found = result(data, "data");
        size_t& found_size = need(size, "size");
        const Symbol& variable = need(symbol, "symbol").value;
        size_t converted_size = 0;
        const std::string_view packed = pack_variable(
            variable.target(), variable.info(), offset, take(value, "value"), [&](size_t wanted) {
                converted_size = wanted;
                return wanted <= room_size ? static_cast<char*>(room) : nullptr;
            });
        found = packed.data();
        found_size = std::max(packed.size(), converted_size);
    });
}

jitkiln_status jitkiln_symbol_write_value(jitkiln_symbol* symbol, const char* path,
                                          const jitkiln_value* value, jitkiln_error** error) {
    return guard(error, [&] {
        need(symbol, "symbol").value.write_value(optional_text(path, "path"), take(value, "value"));
    });
}
