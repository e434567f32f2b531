#include "runtime_handles.hpp"

#include "runtime/batch/batch.hpp"

using namespace kiln;
using namespace kiln::capi;

struct jitkiln_batch : Counted {
    Batch value;
};

namespace {

template <class Handle>
Batch::Owner reference_to(Handle* handle) {
    return {retain(handle), [](void* kept) { release(static_cast<Handle*>(kept)); }};
}

} // namespace

jitkiln_status jitkiln_batch_create(jitkiln_batch** batch, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_batch*& made = result(batch, "batch");
        made = new jitkiln_batch;
    });
}

jitkiln_batch* jitkiln_batch_retain(jitkiln_batch* batch) {
    return retain(batch);
}

void jitkiln_batch_release(jitkiln_batch* batch) {
    release(batch);
}

jitkiln_status jitkiln_batch_add(jitkiln_batch* batch, jitkiln_kernel* kernel,
                                 const jitkiln_launch_config* config, const void* const* values,
                                 const jitkiln_type* types, size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        with_config(config, [&](const jitkiln_launch_config& known) {
            need(batch, "batch")
                .value.add_launch(need(kernel, "kernel").value, reference_to(kernel), known,
                                  arguments(values, types, count, known));
        });
    });
}

jitkiln_status jitkiln_batch_add_from_family(jitkiln_batch* batch, jitkiln_family* family,
                                             const char* name, const jitkiln_launch_config* config,
                                             const void* const* values, const jitkiln_type* types,
                                             size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        with_config(config, [&](const jitkiln_launch_config& known) {
            Batch& value = need(batch, "batch").value;
            const Arguments given = arguments(values, types, count, known);
            Kernel& kernel =
                need(family, "family")
                    .value.kernel(text(name, "name"), known.stream, known.stream_stamp);
            value.add_launch(kernel, reference_to(family), known, given);
        });
    });
}

jitkiln_status jitkiln_batch_add_copy(jitkiln_batch* batch, uint64_t to, uint64_t from, size_t size,
                                      jitkiln_error** error) {
    return guard(error, [&] { need(batch, "batch").value.add_copy(to, from, size); });
}

jitkiln_status jitkiln_batch_add_fill(jitkiln_batch* batch, uint64_t address, const void* value,
                                      size_t value_size, size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        need(batch, "batch").value.add_fill(address, bytes(value, value_size, "value"), count);
    });
}

jitkiln_status jitkiln_batch_add_write(jitkiln_batch* batch, uint64_t address, const void* data,
                                       size_t size, jitkiln_error** error) {
    return guard(error,
                 [&] { need(batch, "batch").value.add_write(address, bytes(data, size, "data")); });
}

jitkiln_status jitkiln_batch_add_read(jitkiln_batch* batch, uint64_t address, void* data,
                                      size_t size, jitkiln_error** error) {
    return guard(error, [&] {
        need(batch, "batch").value.add_read(address, array(static_cast<char*>(data), size, "data"));
    });
}

jitkiln_status jitkiln_batch_add_symbol_write(jitkiln_batch* batch, jitkiln_symbol* symbol,
                                              size_t offset, const void* data, size_t size,
                                              jitkiln_error** error) {
    return guard(error, [&] {
        need(batch, "batch")
            .value.add_symbol_write(need(symbol, "symbol").value, reference_to(symbol), offset,
                                    bytes(data, size, "data"));
    });
}

jitkiln_status jitkiln_batch_require_stamp(jitkiln_batch* batch, uint64_t stamp,
                                           jitkiln_error** error) {
    return guard(error, [&] { need(batch, "batch").value.add_stamp(stamp); });
}

jitkiln_status jitkiln_batch_set_independent(jitkiln_batch* batch, int32_t independent,
                                             jitkiln_error** error) {
    return guard(error, [&] { need(batch, "batch").value.set_independent(independent != 0); });
}

jitkiln_status jitkiln_batch_get_size(const jitkiln_batch* batch, size_t* size,
                                      jitkiln_error** error) {
    return guard(error, [&] {
        size_t& found = need(size, "size");
        found = need(batch, "batch").value.size();
    });
}

jitkiln_status jitkiln_batch_clear(jitkiln_batch* batch, jitkiln_error** error) {
    return guard(error, [&] { need(batch, "batch").value.clear(); });
}

jitkiln_status jitkiln_batch_submit(jitkiln_batch* batch, void* stream, uint64_t stream_stamp,
                                    uint64_t times, uint32_t flags, jitkiln_error** error) {
    return guard(error, [&] {
        if ((flags & ~uint32_t{JITKILN_SUBMIT_KEEP}) != 0) {
            fail(JITKILN_ERROR_INVALID_ARGUMENT, "the submit flags {:#x} are not known", flags);
        }
        need(batch, "batch").value.submit(stream, stream_stamp, times, flags != 0);
    });
}
