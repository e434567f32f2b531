#include "driver/standin/state.hpp"

namespace standin {
namespace {

void start_streams(DefaultStreams& streams, Handle context, Handle green) {
    streams.legacy.context = context;
    streams.legacy.green = green;
    streams.legacy.id = ++state().last_id;
    streams.legacy.is_legacy = true;
}

void create(Handle handle, int device) {
    Context& context = state().contexts[handle];
    context.id = ++state().last_id;
    context.device = device;
    start_streams(context.streams, handle, nullptr);
}

Context& living(Handle handle) {
    require(handle != nullptr, cu::invalid_context);
    const auto found = state().contexts.find(handle);
    require(found != state().contexts.end(), cu::context_destroyed);
    return found->second;
}

void destroy(Handle handle) {
    State& all = state();
    living(handle).work.finish();
    for (Stream* stream : std::vector(all.capturing)) {
        if (stream->context == handle) {
            abandon_capture(*stream);
        }
    }
    forget_code_in(handle);
    const auto is_its = [&](const auto& each) { return each.second.context == handle; };
    for (const auto& [stream, its] : all.streams) {
        all.spare_stream = its.context == handle ? stream : all.spare_stream;
    }
    for (auto& [address, memory] : all.memory) {
        if (memory.context == handle && memory.bytes.size() > all.spare_bytes.size()) {
            all.spare_bytes = std::move(memory.bytes);
        }
    }
    std::erase_if(all.streams, is_its);
    std::erase_if(all.events, is_its);
    std::erase_if(all.graphs, is_its);
    std::erase_if(all.memory, is_its);
    all.contexts.erase(handle);
}

void push(Handle handle) {
    Thread& mine = thread();
    if (mine.depth == mine.contexts.size()) {
        misuse(cu::invalid_value, "contexts are pushed and never popped");
    }
    mine.contexts[mine.depth++] = handle;
}

Handle top_of_stack() {
    const Thread& mine = thread();
    return mine.depth > 0 ? mine.contexts[mine.depth - 1] : nullptr;
}

Handle start_primary(int device) {
    Handle& primary = find_device(device).primary;
    primary = primary != nullptr ? primary : new_handle();
    if (!state().contexts.contains(primary)) {
        create(primary, device);
    }
    return primary;
}

} // namespace

Handle current_green() {
    return state().green_contexts.contains(top_of_stack()) ? top_of_stack() : nullptr;
}

Handle current_handle() {
    return current_green() != nullptr ? state().green_contexts.at(current_green()).primary
                                      : top_of_stack();
}

Context& usable_context(Handle handle) {
    if (handle == nullptr) {
        misuse(cu::invalid_context, "no context is current");
    }
    Context& context = living(handle);
    require(context.fault == 0, context.fault);
    return context;
}

extern "C" {

int cuDevicePrimaryCtxRetain(cu::Context* context, int device) {
    return call(__func__, [&] { *context = static_cast<cu::Context>(start_primary(device)); });
}

int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
    return call(__func__, [&] {
        *flags = 0;
        *active = state().contexts.contains(find_device(device).primary) ? 1 : 0;
    });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return call(__func__, [&] { living(find_device(device).primary); });
}

int standin_create_green_context(void** context, int device) {
    return call("cuCtxCreate_v2", [&] {
        *context = new_handle();
        GreenContext& green = state().green_contexts[*context];
        green.id = ++state().last_id;
        green.primary = start_primary(device);
        start_streams(green.streams, green.primary, *context);
    });
}

int cuDevicePrimaryCtxReset_v2(int device) {
    return call(__func__, [&] {
        if (Handle primary = find_device(device).primary; state().contexts.contains(primary)) {
            destroy(primary);
        }
    });
}

int cuCtxCreate_v2(void** context, unsigned /*flags*/, int device) {
    return call(__func__, [&] {
        find_device(device);
        *context = new_handle(&state().spare_context);
        create(*context, device);
        push(*context);
    });
}

int cuCtxDestroy_v2(void* context) {
    return call(__func__, [&] {
        if (state().green_contexts.erase(context) != 0) {
            return;
        }
        require(find_device(living(context).device).primary != context, cu::invalid_context);
        destroy(context);
        state().spare_context = context;
        thread().depth -= current_handle() == context ? 1 : 0;
    });
}

int cuCtxSetCurrent(cu::Context context) {
    return call(__func__, [&] {
        thread().depth -= thread().depth > 0 ? 1 : 0;
        if (context != nullptr) {
            push(context);
        }
    });
}

int cuCtxGetCurrent(cu::Context* context) {
    return call(__func__, [&] { *context = static_cast<cu::Context>(top_of_stack()); });
}

int cuCtxPushCurrent_v2(cu::Context context) {
    return call(__func__, [&] {
        if (!state().contexts.contains(context) && !state().green_contexts.contains(context)) {
            misuse(cu::invalid_context, "there is no such context");
        }
        push(context);
    });
}

int cuCtxPopCurrent_v2(cu::Context* context) {
    const auto pop = [&] {
        if (thread().depth == 0) {
            misuse(cu::invalid_context, "no context was pushed");
        }
        if (context != nullptr) {
            *context = static_cast<cu::Context>(top_of_stack());
        }
        --thread().depth;
    };
    return call(__func__, pop, OnFailure::work_anyway);
}

int cuCtxGetDevice(int* device) {
    return call(__func__, [&] { *device = living(current_handle()).device; });
}

int cuCtxGetId(cu::Context context, unsigned long long* id) {
    return call(__func__, [&] {
        Handle handle = context != nullptr ? context : top_of_stack();
        const auto green = state().green_contexts.find(handle);
        const auto is_primary = [&](const Device& device) { return device.primary == handle; };
        if (handle != top_of_stack() && green == state().green_contexts.end() &&
            !state().contexts.contains(handle) &&
            std::none_of(state().devices.begin(), state().devices.end(), is_primary)) {
            misuse(cu::context_destroyed, "the context was destroyed");
        }
        *id = green != state().green_contexts.end() ? green->second.id : living(handle).id;
    });
}

// The stand-in has one handle for a green context and for the context that it converts to.
int cuCtxFromGreenCtx(cu::Context* context, void* green) {
    return call(__func__, [&] {
        find(state().green_contexts, green, "green context");
        *context = static_cast<cu::Context>(green);
    });
}

int cuCtxGetDevResource(cu::Context context, cu::Resource* resource, int type) {
    return call(__func__, [&] {
        require(type == cu::resource_multiprocessors, cu::invalid_value);
        resource->type = type;
        resource->multiprocessors = state().green_contexts.contains(context)
                                        ? GreenContext::multiprocessors
                                        : find_device(living(context).device).multiprocessors;
    });
}

int cuCtxGetLimit(std::size_t* value, int limit) {
    return call(__func__, [&] { *value = usable_context(current_handle()).limits.at(limit); });
}

int cuCtxSetLimit(int limit, std::size_t value) {
    return call(__func__, [&] { usable_context(current_handle()).limits.at(limit) = value; });
}

int cuCtxSynchronize() {
    return call(__func__, [&] {
        const Context& context = usable_context(current_handle());
        // No capture mode allows this, since it would wait for the capturing stream too.
        for (Stream* stream : state().capturing) {
            if (stream->context == current_handle()) {
                spoil_capture(*stream, capture_unsupported, "a stream of the context is capturing");
            }
        }
        context.work.finish();
    });
}

} // extern "C"
} // namespace standin
