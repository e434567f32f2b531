#include "runtime_handles.hpp"

#include "runtime/legacy_stream.hpp"

using namespace kiln;
using namespace kiln::capi;

jitkiln_status jitkiln_module_load(const jitkiln_binary* binary, jitkiln_module** module,
                                   jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_module*& made = result(module, "module");
        made = new jitkiln_module(std::make_shared<Module>(need(binary, "binary").value));
    });
}

jitkiln_module* jitkiln_module_retain(jitkiln_module* module) {
    return retain(module);
}

void jitkiln_module_release(jitkiln_module* module) {
    release(module);
}

jitkiln_status jitkiln_trim(jitkiln_error** error) {
    return guard(error, [] {
        LegacyStream::trim();
        unload_deferred();
    });
}

jitkiln_status jitkiln_module_get_binary(const jitkiln_module* module, jitkiln_binary** binary,
                                         size_t* target, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_binary*& made = result(binary, "binary");
        const TargetRef& first = need(module, "module").value->target();
        need(target, "target") = first.index;
        made = new jitkiln_binary(first.binary);
    });
}

jitkiln_status jitkiln_module_get_kernel(const jitkiln_module* module, const char* name,
                                         jitkiln_kernel** kernel, jitkiln_error** error) {
    return guard(error, [&] {
        jitkiln_kernel*& made = result(kernel, "kernel");
        const TargetRef& first = need(module, "module").value->target();
        const std::size_t index = first.binary->find_kernel(first.index, text(name, "name"));
        made = new jitkiln_kernel(module->value, index);
    });
}

jitkiln_status jitkiln_module_get_culibrary(jitkiln_module* module, void** library,
                                            jitkiln_error** error) {
    return guard(error, [&] {
        void*& found = result(library, "library");
        found = need(module, "module").value->hand_out_library();
    });
}

jitkiln_status jitkiln_module_get_spec_modes(const jitkiln_module* module, uint32_t* modes,
                                             const char** reason, jitkiln_error** error) {
    return guard(error, [&] {
        Module& value = *need(module, "module").value;
        const char* obstacle = value.obstacle_to_any_fold();
        constexpr uint32_t folding =
            1U << JITKILN_SPEC_MODE_FOLDED | 1U << JITKILN_SPEC_MODE_ADAPTIVE;
        need(modes, "modes") = 1U << JITKILN_SPEC_MODE_SYMBOL | (obstacle != nullptr ? 0 : folding);
        if (reason != nullptr) {
            *reason = obstacle != nullptr ? obstacle : "";
        }
    });
}

jitkiln_status jitkiln_module_set_specs(jitkiln_module* module, const char* const* names,
                                        const void* const* values, const jitkiln_type* types,
                                        size_t count, jitkiln_error** error) {
    return guard(error, [&] {
        need(module, "module").value->set_specs(spec_changes(names, values, types, count));
    });
}
