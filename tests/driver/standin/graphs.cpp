// Stream capture, graphs that are captured or built, and the user objects that graphs keep.
#include "driver/standin/state.hpp"

#include <cstring>
#include <span>
#include <utility>

namespace standin {
namespace {

constexpr int global_mode = 0;

int capture_status(const Stream& stream) {
    constexpr int invalidated = 2;
    if (!stream.capture) {
        return cu::capture_none;
    }
    return stream.capture->invalidated ? invalidated : cu::capture_active;
}

void release(Handle handle, unsigned count) {
    UserObject& object = find(state().objects, handle, "user object");
    if (count > object.references) {
        misuse(cu::invalid_value, "the user object has fewer references");
    }
    object.references -= count;
    if (object.references == 0) {
        state().ended_objects.push_back(object);
        state().objects.erase(handle);
    }
}

// The driver keeps user objects until the replays have ended. Here those end at this point.
void destroy_graph(Handle handle) {
    const Graph& graph = find(state().graphs, handle, "graph");
    graph.replays.finish();
    for (Handle object : graph.objects) {
        release(object, 1);
    }
    state().graphs.erase(handle);
}

std::size_t index_of(const Graph& graph, Handle node) {
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        if (graph.nodes[i].handle == node) {
            return i;
        }
    }
    misuse(cu::invalid_value, "the graph has no such node");
}

cu::GraphNode add_node(Handle handle, Node node, std::span<const cu::GraphNode> after) {
    Graph& graph = find(state().graphs, handle, "graph");
    for (cu::GraphNode earlier : after) {
        node.after.push_back(index_of(graph, earlier));
    }
    node.handle = new_handle();
    return static_cast<cu::GraphNode>(graph.nodes.emplace_back(std::move(node)).handle);
}

void run_nodes(const Graph& graph, Handle stream_handle, const Stream& stream) {
    std::vector<std::uint32_t> depths;
    for (const Node& node : graph.nodes) {
        std::uint32_t depth = 0;
        for (const std::size_t earlier : node.after) {
            depth = std::max(depth, depths[earlier]);
        }
        if (node.function != nullptr) {
            run_node(node, ++depth, stream_handle, stream);
        }
        depths.push_back(depth);
    }
}

Handle end_capture(Stream& stream) {
    std::erase(state().capturing, &stream);
    return std::exchange(stream.capture, std::nullopt).value_or(Capture()).graph;
}

} // namespace

void abandon_capture(Stream& stream) {
    if (stream.capture) {
        destroy_graph(end_capture(stream));
    }
}

void spoil_capture(Stream& stream, int code, const std::string& text) {
    if (stream.capture) {
        stream.capture->invalidated = true;
    }
    misuse(code, text);
}

void refuse_while_capturing() {
    const Thread& mine = thread();
    for (Stream* stream : state().capturing) {
        const Capture capture = stream->capture.value_or(Capture());
        const bool forbids = capture.thread == mine.id
                                 ? capture.mode != cu::capture_mode_relaxed
                                 : capture.mode == global_mode && mine.capture_mode == global_mode;
        if (forbids && mine.capture_mode != cu::capture_mode_relaxed) {
            spoil_capture(*stream, capture_unsupported, "a capture under way forbids it");
        }
    }
}

extern "C" {

int cuThreadExchangeStreamCaptureMode(int* mode) {
    const bool restores = thread().capture_mode == cu::capture_mode_relaxed;
    return call(
        __func__, [&] { std::swap(*mode, thread().capture_mode); },
        restores ? OnFailure::work_anyway : OnFailure::do_nothing);
}

int cuStreamBeginCapture_v2(void* handle, int mode) {
    return call(__func__, [&] {
        Stream& stream = find_stream(handle);
        require(!stream.is_legacy, capture_unsupported);
        require(!stream.capture, illegal_state);
        Handle graph = new_handle();
        state().graphs[graph] = {};
        stream.capture = Capture{graph, ++state().last_id, thread().id, mode};
        state().capturing.push_back(&stream);
    });
}

int cuStreamEndCapture(void* handle, void** graph) {
    return call(__func__, [&] {
        Stream& stream = find_stream(handle);
        *graph = nullptr;
        require(stream.capture.has_value(), illegal_state);
        if (capture_status(stream) != cu::capture_active) {
            abandon_capture(stream);
            throw Refusal{capture_invalidated};
        }
        *graph = end_capture(stream);
    });
}

int cuStreamIsCapturing(cu::Stream handle, int* status) {
    return call(__func__, [&] { *status = capture_status(find_stream(handle)); });
}

int cuStreamGetCaptureInfo_v2(cu::Stream handle, int* status, std::uint64_t* id, cu::Graph* graph,
                              const void** dependencies, std::size_t* count) {
    return call(__func__, [&] {
        require(dependencies == nullptr && count == nullptr, cu::not_supported);
        const Stream& stream = find_stream(handle);
        *status = capture_status(stream);
        if (stream.capture && *status == cu::capture_active) {
            *id = stream.capture->id;
            *graph = static_cast<cu::Graph>(stream.capture->graph);
        }
    });
}

int cuGraphCreate(cu::Graph* graph, unsigned flags) {
    return call(__func__, [&] {
        require(flags == 0, cu::invalid_value);
        usable_context(current_handle());
        *graph = static_cast<cu::Graph>(new_handle());
        state().graphs[*graph].context = current_handle();
    });
}

int cuGraphAddKernelNode_v2(cu::GraphNode* node, cu::Graph graph, const cu::GraphNode* after,
                            std::size_t count, const cu::KernelNode* params) {
    return call(__func__, [&] { *node = add_node(graph, make_node(*params, {}), {after, count}); });
}

int cuGraphAddEmptyNode(cu::GraphNode* node, cu::Graph graph, const cu::GraphNode* after,
                        std::size_t count) {
    return call(__func__, [&] { *node = add_node(graph, {}, {after, count}); });
}

// Only for the newest node of a graph.
int cuGraphKernelNodeSetAttribute(cu::GraphNode node, int id, const void* value) {
    return call(__func__, [&] {
        for (auto& [handle, graph] : state().graphs) {
            if (!graph.nodes.empty() && graph.nodes.back().handle == node) {
                cu::LaunchAttribute& added = graph.nodes.back().attributes.emplace_back();
                added.id = id;
                std::memcpy(added.value, value, sizeof added.value);
                return;
            }
        }
        misuse(cu::invalid_value, "there is no such node");
    });
}

int cuGraphExecKernelNodeSetParams_v2(cu::GraphInstance instance, cu::GraphNode handle,
                                      const cu::KernelNode* params) {
    return call(__func__, [&] {
        Graph& graph = find(state().graphs, instance, "graph");
        Node& node = graph.nodes[index_of(graph, handle)];
        Node changed = make_node(*params, node.attributes);
        changed.handle = node.handle;
        changed.after = node.after;
        node = std::move(changed);
    });
}

int cuGraphInstantiateWithFlags(cu::GraphInstance* instance, cu::Graph handle,
                                unsigned long long /*flags*/) {
    return call(__func__, [&] {
        const Graph& graph = find(state().graphs, handle, "graph");
        for (Handle object : graph.objects) {
            ++state().objects.at(object).references;
        }
        *instance = static_cast<cu::GraphInstance>(new_handle());
        state().graphs[*instance] = graph;
    });
}

int cuGraphLaunch(cu::GraphInstance instance, cu::Stream handle) {
    return call(__func__, [&] {
        Graph& graph = find(state().graphs, instance, "graph");
        require(!find_stream(handle).capture, capture_unsupported);
        submit(handle, [&](Stream& stream, bool) {
            stream.clock.add(graph.replays); // the replays of one instance never overlap
            for (const Work& work : graph.work) {
                work(stream, true);
            }
            run_nodes(graph, handle, stream);
            graph.replays.add(stream.clock);
        });
    });
}

int cuGraphExecDestroy(cu::GraphInstance instance) {
    return call(
        __func__, [&] { destroy_graph(instance); }, OnFailure::work_anyway);
}

int cuGraphDestroy(cu::Graph graph) {
    return call(
        __func__, [&] { destroy_graph(graph); }, OnFailure::work_anyway);
}

int cuUserObjectCreate(cu::UserObject* object, void* pointer, void (*destroy)(void*),
                       unsigned references, unsigned flags) {
    return call(__func__, [&] {
        require(references > 0 && flags == cu::object_no_destructor_sync, cu::invalid_value);
        *object = static_cast<cu::UserObject>(new_handle());
        state().objects[*object] = {pointer, destroy, references};
    });
}

int cuUserObjectRelease(cu::UserObject object, unsigned count) {
    return call(
        __func__, [&] { release(object, count); }, OnFailure::work_anyway);
}

int cuGraphRetainUserObject(cu::Graph handle, cu::UserObject object, unsigned count,
                            unsigned flags) {
    return call(__func__, [&] {
        Graph& graph = find(state().graphs, handle, "graph");
        find(state().objects, object, "user object").references +=
            flags == cu::graph_object_move ? 0 : count;
        graph.objects.insert(graph.objects.end(), count, object);
    });
}

} // extern "C"
} // namespace standin
