#include "guard.hpp"

#include "runtime/memory.hpp"
#include "runtime/place.hpp"

using namespace kiln;
using namespace kiln::capi;

namespace {

cu::Stream to_stream(void* stream) {
    return static_cast<cu::Stream>(stream);
}

std::span<char> buffer(void* data, size_t size) {
    return array(static_cast<char*>(data), size, "data");
}

} // namespace

jitkiln_status jitkiln_get_driver_version(uint32_t* version, jitkiln_error** error) {
    return guard(error, [&] {
        uint32_t& found = need(version, "version");
        found = driver().version;
    });
}

jitkiln_status jitkiln_device_get_count(int32_t* count, jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& found = need(count, "count") = 0;
        found = static_cast<int32_t>(driver().devices.size());
    });
}

jitkiln_status jitkiln_device_get_info(int32_t device, jitkiln_device_info* info,
                                       jitkiln_error** error) {
    return guard(error, [&] {
        need(info, "info");
        const Device& found = find_device(device);
        give(info,
             {.struct_size = sizeof *info,
              .name = found.name.c_str(),
              .architecture = found.architecture.c_str(),
              .memory_bytes = found.memory_bytes,
              .ordinal = found.ordinal,
              .multiprocessors = found.multiprocessors,
              .max_threads_per_block = found.max_threads_per_block,
              .max_threads_per_multiprocessor = found.max_threads_per_multiprocessor,
              .max_shared_bytes_per_block = found.max_shared_per_block,
              .max_shared_bytes_per_multiprocessor = found.max_shared_per_multiprocessor},
             "info");
    });
}

jitkiln_status jitkiln_device_set_current(int32_t device, jitkiln_error** error) {
    return guard(error, [&] { set_current_device(device); });
}

jitkiln_status jitkiln_device_synchronize(int32_t device, jitkiln_error** error) {
    return guard(error, [&] { synchronize_device(device); });
}

jitkiln_status jitkiln_memory_allocate(int32_t device, size_t size, uint64_t* address,
                                       jitkiln_error** error) {
    return guard(error, [&] {
        uint64_t& made = need(address, "address") = 0;
        made = allocate(device, size);
    });
}

jitkiln_status jitkiln_memory_free(uint64_t address, jitkiln_error** error) {
    return guard(error, [&] { deallocate(address); });
}

jitkiln_status jitkiln_memory_write(uint64_t address, const void* data, size_t size,
                                    jitkiln_error** error) {
    return guard(error, [&] { write_memory(address, bytes(data, size, "data"), std::nullopt); });
}

jitkiln_status jitkiln_memory_read(uint64_t address, void* data, size_t size,
                                   jitkiln_error** error) {
    return guard(error, [&] { read_memory(address, buffer(data, size), std::nullopt); });
}

jitkiln_status jitkiln_memory_copy(uint64_t to, uint64_t from, size_t size, jitkiln_error** error) {
    return guard(error, [&] { copy_memory(to, from, size, std::nullopt); });
}

jitkiln_status jitkiln_memory_write_async(uint64_t address, const void* data, size_t size,
                                          void* stream, jitkiln_error** error) {
    return guard(error,
                 [&] { write_memory(address, bytes(data, size, "data"), to_stream(stream)); });
}

jitkiln_status jitkiln_memory_read_async(uint64_t address, void* data, size_t size, void* stream,
                                         jitkiln_error** error) {
    return guard(error, [&] { read_memory(address, buffer(data, size), to_stream(stream)); });
}

jitkiln_status jitkiln_memory_copy_async(uint64_t to, uint64_t from, size_t size, void* stream,
                                         jitkiln_error** error) {
    return guard(error, [&] { copy_memory(to, from, size, to_stream(stream)); });
}

jitkiln_status jitkiln_memory_fill(uint64_t address, const void* value, size_t value_size,
                                   size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        fill_memory(address, bytes(value, value_size, "value"), count, std::nullopt);
    });
}

jitkiln_status jitkiln_memory_fill_async(uint64_t address, const void* value, size_t value_size,
                                         size_t count, void* stream, jitkiln_error** error) {
    return guard(error, [&] {
        fill_memory(address, bytes(value, value_size, "value"), count, to_stream(stream));
    });
}

jitkiln_status jitkiln_pinned_allocate(size_t size, void** data, jitkiln_error** error) {
    return guard(error, [&] {
        void*& made = result(data, "data");
        made = allocate_pinned(size);
    });
}

jitkiln_status jitkiln_pinned_free(void* data, jitkiln_error** error) {
    return guard(error, [&] { deallocate_pinned(data); });
}

jitkiln_status jitkiln_stream_create(int32_t device, uint32_t flags, void** stream,
                                     jitkiln_error** error) {
    return guard(error, [&] {
        void*& made = result(stream, "stream");
        made = create_stream(device, flags);
    });
}

jitkiln_status jitkiln_stream_destroy(void* stream, jitkiln_error** error) {
    return guard(error, [&] { destroy_stream(to_stream(stream)); });
}

jitkiln_status jitkiln_stream_synchronize(void* stream, jitkiln_error** error) {
    return guard(error, [&] { synchronize_stream(to_stream(stream)); });
}

jitkiln_status jitkiln_stream_wait(void* stream, void* other, jitkiln_error** error) {
    return guard(error, [&] { order_streams(to_stream(stream), to_stream(other)); });
}

jitkiln_status jitkiln_stream_get_device(void* stream, int32_t* device, jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& found = need(device, "device");
        found = context_of_stream(to_stream(stream)).device->ordinal;
    });
}

jitkiln_status jitkiln_memory_get_stamp(uint64_t address, uint64_t* stamp, jitkiln_error** error) {
    return guard(error, [&] {
        uint64_t& found = need(stamp, "stamp") = 0;
        found = address != 0 ? stamp_of(context_of_address(address)) : 0;
    });
}

jitkiln_status jitkiln_stream_get_stamp(void* stream, uint64_t* stamp, jitkiln_error** error) {
    return guard(error, [&] {
        uint64_t& found = need(stamp, "stamp") = 0;
        found = is_default_stream(to_stream(stream)) ? 0 : Place(stream).stamp();
    });
}

jitkiln_status jitkiln_stamp_check(uint64_t stamp, jitkiln_error** error) {
    return guard(error, [&] {
        if (stamp != 0 && !is_surely_alive(driver(), stamp)) {
            check_stamp(stamp, stamp == owner_in(stamp) ? "the memory" : "the stream");
        }
    });
}
