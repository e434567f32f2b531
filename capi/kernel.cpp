#include "runtime_handles.hpp"

#include "runtime/occupancy.hpp"

using namespace kiln;
using namespace kiln::capi;

namespace {

LoadedKernel& loaded_on(const jitkiln_kernel* kernel, int32_t device) {
    const Kernel& value = need(kernel, "kernel").value;
    return value.loaded(context_of_device(device));
}

} // namespace

jitkiln_kernel* jitkiln_kernel_retain(jitkiln_kernel* kernel) {
    return retain(kernel);
}

void jitkiln_kernel_release(jitkiln_kernel* kernel) {
    release(kernel);
}

jitkiln_status jitkiln_kernel_clone(const jitkiln_kernel* kernel, jitkiln_kernel** clone,
                                    jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_kernel*& made = result(clone, "clone");
        made = new jitkiln_kernel(need(kernel, "kernel").value);
    });
}

jitkiln_status jitkiln_kernel_get_module(const jitkiln_kernel* kernel, jitkiln_module** module,
                                         jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_module*& made = result(module, "module");
        made = new jitkiln_module(need(kernel, "kernel").value.module());
    });
}

jitkiln_status jitkiln_kernel_get_info(const jitkiln_kernel* kernel, jitkiln_kernel_info* info,
                                       jitkiln_error** error) {
    return guard(error, [&] { give(info, to_c(need(kernel, "kernel").value.info()), "info"); });
}

jitkiln_status jitkiln_kernel_get_param_info(const jitkiln_kernel* kernel, size_t index,
                                             jitkiln_param_info* info, jitkiln_error** error) {
    return guard(error, [&] {
        give(info, to_c(at(need(kernel, "kernel").value.info().params, index, "parameter")),
             "info");
    });
}

jitkiln_status jitkiln_kernel_get_handles(jitkiln_kernel* kernel, void* stream, void** cukernel,
                                          void** cufunction, jitkiln_error** error) {
    return guard(error, [&] {
        void* unwanted = nullptr;
        void*& found_kernel = result(cukernel != nullptr ? cukernel : &unwanted, "cukernel");
        void*& function = result(cufunction != nullptr ? cufunction : &unwanted, "cufunction");
        const LoadedKernel& loaded = need(kernel, "kernel").value.hand_out(stream);
        found_kernel = loaded.kernel;
        function = loaded.function;
    });
}

const char* jitkiln_attribute_get_name(jitkiln_attribute attribute) {
    return attribute_name(attribute);
}

jitkiln_status jitkiln_kernel_get_attribute(const jitkiln_kernel* kernel, int32_t device,
                                            jitkiln_attribute attribute, int32_t* value,
                                            jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& found = need(value, "value");
        const LoadedKernel& loaded = loaded_on(kernel, device);
        found = loaded.attributes.attribute(loaded, attribute);
    });
}

jitkiln_status jitkiln_kernel_get_attributes(const jitkiln_kernel* kernel, int32_t device,
                                             int32_t* values, int32_t* available, size_t count,
                                             jitkiln_error** error) {
    return guard(error, [&] {
        const std::span<int32_t> found = array(values, count, "values");
        const std::span<int32_t> known = array(available, count, "available");
        const LoadedKernel& loaded = loaded_on(kernel, device);
        for (size_t i = 0; i < count; ++i) {
            const std::optional<int> value =
                loaded.attributes.find_attribute(loaded, static_cast<jitkiln_attribute>(i));
            found[i] = value.value_or(0);
            known[i] = value ? 1 : 0;
        }
    });
}

jitkiln_status jitkiln_kernel_set_attribute(jitkiln_kernel* kernel, int32_t device,
                                            jitkiln_attribute attribute, int32_t value,
                                            jitkiln_error** error) {
    return guard(error, [&] {
        LoadedKernel& loaded = loaded_on(kernel, device);
        loaded.attributes.set_attribute(loaded, attribute, value);
    });
}

jitkiln_status jitkiln_kernel_set_cache_preference(jitkiln_kernel* kernel, int32_t device,
                                                   jitkiln_cache_preference preference,
                                                   jitkiln_error** error) {
    return guard(error, [&] {
        LoadedKernel& loaded = loaded_on(kernel, device);
        loaded.attributes.set_cache_preference(loaded, preference);
    });
}

jitkiln_status jitkiln_kernel_launch(jitkiln_kernel* kernel, const jitkiln_launch_config* config,
                                     const void* const* values, const jitkiln_type* types,
                                     size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        with_config(config, [&](const jitkiln_launch_config& known) {
            need(kernel, "kernel").value.launch(known, arguments(values, types, count, known));
        });
    });
}

jitkiln_status jitkiln_kernel_get_max_shared_bytes(jitkiln_kernel* kernel, int32_t device,
                                                   uint32_t block_size, uint32_t blocks,
                                                   uint32_t* shared_bytes, jitkiln_error** error) {
    return guard(error, [&] {
        uint32_t& found = need(shared_bytes, "shared_bytes");
        LoadedKernel& loaded = loaded_on(kernel, device);
        found = max_shared_bytes(loaded, block_size, blocks);
    });
}

jitkiln_status jitkiln_kernel_get_active_blocks(jitkiln_kernel* kernel, int32_t device,
                                                uint32_t block_size, uint32_t shared_bytes,
                                                uint32_t* blocks, jitkiln_error** error) {
    return guard(error, [&] {
        uint32_t& found = need(blocks, "blocks");
        LoadedKernel& loaded = loaded_on(kernel, device);
        found = active_blocks(loaded, block_size, shared_bytes);
    });
}

jitkiln_status jitkiln_kernel_get_best_block_size(jitkiln_kernel* kernel, int32_t device,
                                                  uint32_t shared_bytes,
                                                  jitkiln_shared_bytes_callback callback,
                                                  void* user_data, uint32_t* block_size,
                                                  uint32_t* grid_size, jitkiln_error** error) {
    return guard(error, [&] {
        uint32_t& block = need(block_size, "block_size");
        uint32_t& grid = need(grid_size, "grid_size");
        LoadedKernel& loaded = loaded_on(kernel, device);
        const BlockChoice best = best_block(loaded, [&](uint32_t size) {
            return uint64_t{shared_bytes} + (callback != nullptr ? callback(user_data, size) : 0);
        });
        block = best.block_size;
        grid = best.active_blocks * multiprocessors_of(context_of_device(device));
    });
}

jitkiln_status jitkiln_kernel_get_active_clusters(jitkiln_kernel* kernel,
                                                  const jitkiln_launch_config* config,
                                                  uint32_t* clusters, jitkiln_error** error) {
    return guard(error, [&] {
        const Kernel& value = need(kernel, "kernel").value;
        uint32_t& found = need(clusters, "clusters");
        const jitkiln_launch_config given = take(config, "config");
        const Place place(given.stream, given.stream_stamp);
        found = Launch(value.loaded(place.context()), given, place).active_clusters();
    });
}

jitkiln_status jitkiln_kernel_set_specs(jitkiln_kernel* kernel, const char* const* names,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        need(kernel, "kernel").value.set_specs(spec_changes(names, values, types, count));
    });
}

jitkiln_status jitkiln_kernel_get_spec(const jitkiln_kernel* kernel, const char* name, void* value,
                                       jitkiln_type type, jitkiln_error** error) {
    return guard(error, [&] {
        need(kernel, "kernel")
            .value.get_spec(text(name, "name"), &need(static_cast<char*>(value), "value"), type);
    });
}

jitkiln_status jitkiln_kernel_set_spec_mode(jitkiln_kernel* kernel, jitkiln_spec_mode mode,
                                            const char* const* names, size_t count,
                                            jitkiln_error** error) {
    return guard(error, [&] {
        std::vector<std::string_view> chosen;
        for (const char* name : array(names, count, "names")) {
            chosen.push_back(text(name, "names[i]"));
        }
        need(kernel, "kernel").value.set_mode(mode, chosen);
    });
}

jitkiln_status jitkiln_kernel_set_fold_threshold(jitkiln_kernel* kernel, uint32_t launches,
                                                 jitkiln_error** error) {
    return guard(error, [&] { need(kernel, "kernel").value.set_fold_threshold(launches); });
}

jitkiln_status jitkiln_kernel_fold(jitkiln_kernel* kernel, void* stream, jitkiln_error** error) {
    return guard(error, [&] { need(kernel, "kernel").value.fold(stream); });
}

jitkiln_status jitkiln_kernel_is_folded(const jitkiln_kernel* kernel, void* stream, int32_t* folded,
                                        jitkiln_error** error) {
    return guard(error, [&] {
        int32_t& found = need(folded, "folded");
        found = need(kernel, "kernel").value.is_folded(stream) ? 1 : 0;
    });
}
