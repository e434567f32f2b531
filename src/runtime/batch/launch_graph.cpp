#include "runtime/batch/launch_graph.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::string_view making_graph = "make a graph for a batch";

cu::KernelNode node_of(const GraphLaunch& launch) {
    const cu::LaunchConfig& shape = launch.shape;
    return {launch.loaded->function,
            {shape.grid[0], shape.grid[1], shape.grid[2]},
            {shape.block[0], shape.block[1], shape.block[2]},
            shape.shared_bytes,
            const_cast<void**>(launch.values),
            {}};
}

bool is_same_shape(const cu::LaunchConfig& a, const cu::LaunchConfig& b) {
    return std::equal(a.grid, a.grid + 3, b.grid) && std::equal(a.block, a.block + 3, b.block) &&
           a.shared_bytes == b.shared_bytes;
}

} // namespace

struct LaunchGraph::Created : DriverObject {
    void destroy(const Driver& api) override {
        if (is_gone(context.id)) {
            return; // its nodes refer to functions that ended with the context
        }
        // The driver frees an instance only once its launches have ended, and does not wait here.
        if (instance != nullptr) {
            api.instance_destroy(instance);
        }
        if (graph != nullptr) {
            api.graph_destroy(graph);
        }
    }

    Context context;
    cu::Graph graph = nullptr; // the instance's nodes are named by this one's
    cu::GraphInstance instance = nullptr;
    std::vector<std::shared_ptr<const Library>> libraries;
};

LaunchGraph::LaunchGraph(GraphLaunches launches, const Place& place)
    : created_(new Created), stream_id_(place.stream_id) {
    owner_.reset(created_);
    created_->is_quick = true;
    created_->context = launches.front().loaded->context;
    destroy_deferred_quick();
    const ContextScope scope(created_->context);
    const RelaxedCapture relaxed;
    check(place.api.graph_create(&created_->graph, 0), making_graph);
    add_nodes(launches, place.api);
    // With no flags, the kernels run at the priority of the stream, as plain launches do.
    check(place.api.graph_instantiate(&created_->instance, created_->graph, 0), making_graph);
}

void LaunchGraph::add_nodes(GraphLaunches launches, const Driver& api) {
    constexpr std::size_t most_joined_directly = 8;
    std::vector<cu::GraphNode> before; // what the present group waits for
    std::vector<cu::GraphNode> group;
    nodes_.reserve(launches.size());
    for (const GraphLaunch& launch : launches) {
        if (launch.fixed.is_beside_previous == 0) {
            before = std::move(group);
            group.clear();
        }
        // An edge from each of one large group to each of the next would be too many.
        if (before.size() > most_joined_directly) {
            cu::GraphNode join = nullptr;
            check(api.graph_add_empty(&join, created_->graph, before.data(), before.size()),
                  making_graph);
            before = {join};
        }
        if (created_->libraries.empty() || created_->libraries.back() != launch.loaded->library) {
            created_->libraries.push_back(launch.loaded->library);
        }
        nodes_.push_back({launch.fixed, launch.shape, std::string(launch.bytes)});
        cu::GraphNode& handle = nodes_.back().handle;
        const cu::KernelNode node = node_of(launch);
        check(api.graph_add_kernel(&handle, created_->graph,
                                   before.empty() ? nullptr : before.data(), before.size(), &node),
              making_graph);
        if (const auto [x, y, z] = launch.fixed.cluster; x != 0) {
            const cu::LaunchAttribute cluster{cu::launch_cluster, {x, y, z}};
            check(api.node_set_attribute(handle, cluster.id, cluster.value), making_graph);
        }
        group.push_back(handle);
    }
}

bool LaunchGraph::suits(GraphLaunches launches, const Place& place) const {
    return stream_id_ == place.stream_id &&
           std::equal(nodes_.begin(), nodes_.end(), launches.begin(), launches.end(),
                      [](const Node& node, const GraphLaunch& launch) {
                          return node.fixed == launch.fixed;
                      });
}

// An update does not reach launches of the instance that are already queued.
bool LaunchGraph::launch(GraphLaunches launches, const Place& place) {
    const ContextScope scope(created_->context);
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        Node& node = nodes_[i];
        const GraphLaunch& launch = launches[i];
        if (node.bytes == launch.bytes && is_same_shape(node.shape, launch.shape)) {
            continue;
        }
        const cu::KernelNode changed = node_of(launch);
        if (place.api.instance_set_kernel(created_->instance, node.handle, &changed) !=
            cu::success) {
            return false;
        }
        node.shape = launch.shape;
        launch.bytes.copy(node.bytes.data(), node.bytes.size());
    }
    return place.api.instance_launch(created_->instance, place.stream) == cu::success;
}

} // namespace kiln
