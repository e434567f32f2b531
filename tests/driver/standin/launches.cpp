// Checking launches as the driver does, and keeping what each one saw.
#include "driver/standin/state.hpp"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <span>
#include <utility>

namespace standin {
namespace {

std::atomic<void (*)()> after_launch;

/// A function with its kernel and its device.
struct Entry {
    explicit Entry(Handle handle)
        : function(find(state().functions, handle, "function")),
          kernel(state().kernels.at(function.kernel)),
          ordinal(usable_context(function.context).device), device(find_device(ordinal)) {}

    std::uint64_t attribute(int which) const { return kernel_attribute(kernel, ordinal, which); }

    std::uint64_t multiprocessors(Handle green) const {
        return green != nullptr ? GreenContext::multiprocessors : device.multiprocessors;
    }

    bool allows(std::uint64_t threads, std::uint64_t shared) const {
        return threads > 0 && threads <= attribute(JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK) &&
               shared <= attribute(JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    }

    /// A plain model, without the driver's rounding.
    std::uint64_t active_blocks(std::uint64_t threads, std::uint64_t shared) const {
        if (!allows(threads, shared)) {
            return 0;
        }
        threads = (threads + 31) / 32 * 32;
        shared += kernel.info->static_shared_bytes + device.reserved_shared;
        return std::min({std::uint64_t{16}, device.threads_per_multiprocessor / threads,
                         65536 / (threads * std::max(kernel.info->registers, 1U)),
                         device.shared_per_multiprocessor / std::max<std::uint64_t>(shared, 1)});
    }

    const Function& function;
    const Kernel& kernel;
    int ordinal;
    const Device& device;
};

std::uint64_t volume(const std::uint32_t* size) {
    return std::uint64_t{size[0]} * size[1] * size[2];
}

standin_launch facts_of(const Entry& entry, const cu::LaunchConfig& config) {
    standin_launch facts{};
    const Code& code = *state().libraries.at(entry.kernel.library).code;
    std::snprintf(facts.kernel, sizeof facts.kernel, "%s", entry.kernel.info->name.c_str());
    std::snprintf(facts.architecture, sizeof facts.architecture, "%s",
                  code.architecture.name().c_str());
    facts.context = entry.function.context;
    facts.stream = config.stream;
    facts.library = entry.kernel.library;
    facts.device = entry.ordinal;
    for (int axis = 0; axis < 3; ++axis) {
        facts.grid[axis] = config.grid[axis];
        facts.block[axis] = config.block[axis];
        facts.cluster[axis] = entry.attribute(JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis);
    }
    facts.shared_bytes = config.shared_bytes;
    facts.attribute_count = config.attribute_count;
    facts.argument_count = entry.kernel.info->params.size();
    for (const cu::LaunchAttribute& each : std::span(config.attributes, config.attribute_count)) {
        const auto value = static_cast<std::int32_t>(each.value[0]);
        facts.cooperative = each.id == cu::launch_cooperative ? value : facts.cooperative;
        facts.dependent = each.id == cu::launch_dependent ? value : facts.dependent;
        facts.priority = each.id == cu::launch_priority ? value : facts.priority;
        if (each.id == cu::launch_cluster) {
            std::copy_n(each.value, 3, facts.cluster);
        }
    }
    return facts;
}

void check(const Entry& entry, const standin_launch& facts, Handle green) {
    if (volume(facts.grid) == 0 || facts.grid[0] > INT32_MAX || facts.grid[1] > 65535 ||
        facts.grid[2] > 65535 || facts.block[2] > 64 ||
        !entry.allows(volume(facts.block), facts.shared_bytes)) {
        misuse(cu::invalid_value, "the grid, the block or the shared memory is past its limit");
    }
    if (volume(facts.cluster) > 0) {
        const bool large =
            entry.attribute(JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) != 0;
        require(entry.device.capability >= 90 && volume(facts.cluster) <= (large ? 16U : 8U),
                invalid_cluster_size);
        for (int axis = 0; axis < 3; ++axis) {
            require(entry.kernel.info->grid_counts_clusters ||
                        facts.grid[axis] % facts.cluster[axis] == 0,
                    invalid_cluster_size);
        }
    }
    require(facts.cooperative == 0 ||
                volume(facts.grid) <=
                    entry.multiprocessors(green) *
                        entry.active_blocks(volume(facts.block), facts.shared_bytes),
            cooperative_too_large);
}

void run(Launch launch, Handle function, const Stream& stream) {
    constexpr std::size_t kept = 1024;
    State& all = state();
    find(all.functions, function, "function any more: its library was unloaded");
    Library& library = all.libraries.at(launch.facts.library);
    for (const auto& [name, address] : library.variables.at(launch.facts.context)) {
        if (Memory& memory = all.memory.at(address); !memory.constant.empty()) {
            note_access(memory, stream, false);
            launch.constants[name].assign(memory.bytes.data(),
                                          memory.bytes.data() + memory.bytes.size());
        }
    }
    for (const std::string& argument : launch.arguments) {
        note_argument(argument, stream);
    }
    all.time += act_out(launch, library.variables.at(launch.facts.context));
    ++all.counts["launches"];
    all.launches.push_back(std::make_shared<Launch>(std::move(launch)));
    all.last_launch[thread().id] = all.launches.back();
    if (all.launches.size() > kept) {
        all.launches.pop_front();
    }
}

void check_context(Handle function, const Stream& stream) {
    if (Entry(function).function.context != stream.context) {
        misuse(invalid_handle, "the function and the stream are of two contexts");
    }
}

/// All but its arguments.
Launch describe(const cu::LaunchConfig& config, const Entry& entry, Handle green) {
    Launch launch;
    launch.facts = facts_of(entry, config);
    check(entry, launch.facts, green);
    launch.code = state().libraries.at(entry.kernel.library).code;
    launch.attributes.assign(config.attributes, config.attributes + config.attribute_count);
    return launch;
}

std::vector<std::string> arguments_of(const Entry& entry, void** values) {
    std::vector<std::string> arguments;
    for (const kiln::Param& param : entry.kernel.info->params) {
        arguments.emplace_back(static_cast<const char*>(*values++), param.size);
    }
    return arguments;
}

Launch describe(Node node, Handle stream) {
    node.shape.stream = static_cast<cu::Stream>(stream);
    node.shape.attributes = node.attributes.data();
    node.shape.attribute_count = node.attributes.size();
    Launch launch = describe(node.shape, Entry(node.function), nullptr);
    launch.arguments = std::move(node.arguments);
    return launch;
}

void launch(const cu::LaunchConfig& config, Handle function, void** values, void** extra) {
    require(extra == nullptr, cu::not_supported);
    const Entry entry(function);
    check_context(function, find_stream(config.stream));
    Launch launch = describe(config, entry, find_stream(config.stream).green);
    launch.arguments = arguments_of(entry, values);
    submit(config.stream, [launch = std::move(launch), function](Stream& stream, bool replayed) {
        Launch each = launch;
        each.facts.replayed = replayed ? 1 : 0;
        run(std::move(each), function, stream);
    });
}

const Launch* find_launch(std::uint64_t number) {
    State& all = state();
    if (number == 0) {
        return all.last_launch[thread().id].get();
    }
    const std::uint64_t age = all.counts["launches"] - number;
    return age < all.launches.size() ? all.launches[all.launches.size() - 1 - age].get() : nullptr;
}

/// `select` gives the bytes, or nothing.
template <class Select>
std::int64_t copy_out(std::uint64_t number, void* data, std::size_t size, Select select) {
    const Inside inside;
    const Launch* launch = find_launch(number);
    const std::optional<std::string_view> bytes = launch ? select(*launch) : std::nullopt;
    if (!bytes) {
        return -1;
    }
    bytes->copy(static_cast<char*>(data), size);
    return static_cast<std::int64_t>(bytes->size());
}

using Found = std::optional<std::string_view>;

} // namespace

Node make_node(const cu::KernelNode& params, std::vector<cu::LaunchAttribute> attributes) {
    Node node;
    std::copy_n(params.grid, 3, node.shape.grid);
    std::copy_n(params.block, 3, node.shape.block);
    node.shape.shared_bytes = params.shared_bytes;
    node.function = params.function;
    node.arguments = arguments_of(Entry(node.function), params.values);
    node.attributes = std::move(attributes);
    describe(node, nullptr);
    return node;
}

void run_node(const Node& node, std::uint32_t depth, Handle stream_handle, const Stream& stream) {
    check_context(node.function, stream);
    Launch launch = describe(node, stream_handle);
    launch.facts.replayed = 1;
    launch.depth = depth;
    run(std::move(launch), node.function, stream);
}

extern "C" {

int cuLaunchKernelEx(const cu::LaunchConfig* config, cu::Function function, void** values,
                     void** extra) {
    if (const auto delay = std::exchange(thread().delay, nullptr)) {
        delay(thread().delay_data);
    }
    const int result = call(__func__, [&] { launch(*config, function, values, extra); });
    if (const auto callback = after_launch.load(); callback != nullptr && result == 0) {
        callback();
    }
    return result;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, cu::Function function, int threads,
                                                std::size_t shared_bytes) {
    return call(__func__, [&] {
        usable_context(current_handle());
        require(threads > 0, cu::invalid_value);
        *blocks = static_cast<int>(Entry(function).active_blocks(threads, shared_bytes));
    });
}

int cuOccupancyMaxActiveClusters(int* clusters, cu::Function function,
                                 const cu::LaunchConfig* config) {
    return call(__func__, [&] {
        usable_context(current_handle());
        const Entry entry(function);
        const standin_launch facts = facts_of(entry, *config);
        require(volume(facts.cluster) > 0, invalid_cluster_size);
        *clusters =
            static_cast<int>(entry.active_blocks(volume(facts.block), facts.shared_bytes) *
                             entry.multiprocessors(current_green()) / volume(facts.cluster));
    });
}

void standin_delay_launch(void (*callback)(void*), void* user_data) {
    thread().delay = callback;
    thread().delay_data = user_data;
}

void standin_after_launch(void (*callback)()) {
    after_launch = callback;
}

int32_t standin_get_launch(uint64_t number, standin_launch* facts) {
    const auto select = [](const Launch& launch) {
        return Found({reinterpret_cast<const char*>(&launch.facts), sizeof launch.facts});
    };
    return copy_out(number, facts, sizeof *facts, select) > 0 ? 1 : 0;
}

uint32_t standin_get_depth(uint64_t number) {
    const Inside inside;
    const Launch* launch = find_launch(number);
    return launch != nullptr ? launch->depth : 0;
}

int64_t standin_get_argument(uint64_t number, uint32_t index, void* data, size_t size) {
    return copy_out(number, data, size, [&](const Launch& launch) {
        return index < launch.arguments.size() ? Found(launch.arguments[index]) : Found();
    });
}

int64_t standin_get_attribute(uint64_t number, int32_t id, void* data, size_t size) {
    return copy_out(number, data, size, [&](const Launch& launch) {
        for (const cu::LaunchAttribute& each : launch.attributes) {
            if (each.id == id) {
                return Found({reinterpret_cast<const char*>(each.value), sizeof each.value});
            }
        }
        return Found();
    });
}

int64_t standin_get_constant(uint64_t number, const char* name, void* data, size_t size) {
    return copy_out(number, data, size, [&](const Launch& launch) {
        for (const kiln::SymbolInfo& symbol : launch.code->reflection.symbols) {
            const auto found = launch.constants.find(symbol.lowered_name);
            if ((symbol.name == name || symbol.lowered_name == name) &&
                found != launch.constants.end()) {
                return Found({found->second.data(), found->second.size()});
            }
        }
        return Found();
    });
}

int64_t standin_get_image(uint64_t number, void* data, size_t size) {
    return copy_out(number, data, size,
                    [](const Launch& launch) { return Found(launch.code->image.bytes.view()); });
}

} // extern "C"
} // namespace standin
