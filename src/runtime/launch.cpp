#include "runtime/launch.hpp"

#include "base/limits.hpp"
#include "binary/values.hpp"
#include "runtime/occupancy.hpp"

#include <cstring>

namespace kiln {
namespace {

using Size = std::array<std::uint32_t, 3>;

constexpr std::uint32_t known_flags = JITKILN_LAUNCH_COOPERATIVE | JITKILN_LAUNCH_DEPENDENT |
                                      JITKILN_LAUNCH_OVER_ELEMENTS | JITKILN_LAUNCH_ALL_SHARED |
                                      JITKILN_LAUNCH_PROGRAM_SHARED;

bool is_given(const std::uint32_t* size) {
    return (size[0] | size[1] | size[2]) != 0;
}

Size filled_in(const std::uint32_t* size) {
    return {size[0], height_of(size), depth_of(size)};
}

std::uint64_t volume(const Size& size) {
    return std::uint64_t{size[0]} * size[1] * size[2];
}

bool within(const Size& size, const Size& most) {
    return size[0] <= most[0] && size[1] <= most[1] && size[2] <= most[2];
}

std::string text(const Size& size) {
    return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
}

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(jitkiln_status status, const Binding& binding,
                                                   fmt::format_string<Args...> format,
                                                   Args&&... args) {
    fail(status, "kernel '{}': {}", binding.info.name,
         fmt::format(format, std::forward<Args>(args)...));
}

[[gnu::noinline]] void check_argument(const Binding& binding, const Arguments& arguments,
                                      std::size_t index) {
    const Param& param = binding.info.params[index];
    if (arguments.values[index] == nullptr) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding,
               "the address of argument {} is NULL; for a null pointer, pass the address of one",
               index + 1);
    }
    if (!accepts(param.type, param.size, arguments.types[index])) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding,
               "argument {} is {}, but the parameter is {}", index + 1,
               describe_value(arguments.types[index]), describe_type(param.type, param.size));
    }
}

} // namespace

void check_arguments(Binding& binding, const Arguments& arguments) {
    const std::size_t count = binding.passed_types.size();
    if (arguments.count != count) [[unlikely]] {
        fail(JITKILN_ERROR_INVALID_ARGUMENT, "kernel '{}' takes {} argument{}, but was given {}",
             binding.info.name, count, count == 1 ? "" : "s", arguments.count);
    }
    for (std::size_t i = 0; i < count; ++i) {
        std::atomic<jitkiln_type>& passed = binding.passed_types[i];
        if (arguments.types[i] != passed.load(std::memory_order_relaxed) ||
            arguments.values[i] == nullptr) [[unlikely]] {
            check_argument(binding, arguments, i);
            passed.store(arguments.types[i], std::memory_order_relaxed);
        }
    }
}

Launch::Launch(Entry& entry, Binding& binding, const jitkiln_launch_config& config)
    : binding_(binding), config_(config), shared_(config.shared_bytes) {
    if (config.flags != 0) {
        if ((config.flags & ~known_flags) != 0) {
            refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding, "the launch flags {:#x} are not known",
                   config.flags & ~known_flags);
        }
        choose_shared();
    }
    entry.allow_shared(binding, shared_);
    if (is_given(config.cluster)) {
        cluster_ = filled_in(config.cluster);
    } else if (binding.cluster[0].load(std::memory_order_relaxed) != 0) {
        cluster_ =
            filled_in(Size{binding.cluster[0], binding.cluster[1], binding.cluster[2]}.data());
    }
    choose_block(entry);
    choose_grid();
    if (is_given(cluster_.data())) {
        check_cluster();
    }
    if ((config.flags & JITKILN_LAUNCH_COOPERATIVE) != 0) {
        check_cooperative(entry);
    }
}

void Launch::choose_shared() {
    const bool all = (config_.flags & JITKILN_LAUNCH_ALL_SHARED) != 0;
    const bool program = (config_.flags & JITKILN_LAUNCH_PROGRAM_SHARED) != 0;
    if ((all && program) || ((all || program) && shared_ != 0)) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "the launch gives its dynamic shared memory in more than one way");
    }
    if (program && binding_.program_shared == 0) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "the launch asks for JITKILN_MAX_SHARED_BYTES, which the program does not use");
    }
    // Code for sm_80 runs on an sm_86, which has less shared memory than its layouts are made for.
    if (all && binding_.program_shared > binding_.shared_ceiling()) {
        const Device& device = *binding_.context.device;
        refuse(JITKILN_ERROR_LIMIT, binding_,
               "its JITKILN_MAX_SHARED_BYTES is {}, but {} allows {}; add the target {}",
               binding_.program_shared, device.name, binding_.shared_ceiling(),
               device.architecture);
    }
    shared_ = all ? binding_.shared_limit.load() : program ? binding_.program_shared : shared_;
}

void Launch::choose_block_over_elements(Entry& entry) {
    const Size& required = binding_.info.required_block;
    if (is_given(required.data())) {
        if (is_given(config_.block) && block_ != required) {
            refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
                   "the block is {}, but the kernel requires {}", text(block_), text(required));
        }
        block_ = required;
    } else if (!is_given(config_.block)) {
        std::uint64_t known = binding_.best_block.load(std::memory_order_relaxed);
        if (known == 0 || known >> 32U != shared_) {
            known = std::uint64_t{shared_} << 32U |
                    best_block(entry, binding_, [&](std::uint32_t) { return shared_; }).block_size;
            binding_.best_block.store(known, std::memory_order_relaxed);
        }
        block_[0] = static_cast<std::uint32_t>(known);
    }
    if (block_[1] > 1 || block_[2] > 1) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "a launch over elements lies along x, but its block is {}; give a grid instead",
               text(block_));
    }
}

void Launch::check_not_empty(const Size& size, const char* what, const char* unit) const {
    if (size[0] == 0 || size[1] == 0) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_, "the {} is 0 {} {}", what, unit,
               size[0] == 0 ? "wide" : "high");
    }
}

void Launch::choose_block(Entry& entry) {
    block_ = filled_in(config_.block);
    if ((config_.flags & JITKILN_LAUNCH_OVER_ELEMENTS) != 0) {
        choose_block_over_elements(entry);
    }
    check_not_empty(block_, "block", "threads");
    threads_ = block_[0] * block_[1] * block_[2];
    if (!within(block_, binding_.context.device->max_block) || threads_ > binding_.max_threads)
        [[unlikely]] {
        fail_block();
    }
}

void Launch::fail_block() const {
    const Device& device = *binding_.context.device;
    if (!within(block_, device.max_block) || threads_ > device.max_threads_per_block) {
        refuse(JITKILN_ERROR_LIMIT, binding_,
               "the block is {}; {} allows at most {}, and {} threads in all", text(block_),
               device.name, text(device.max_block), device.max_threads_per_block);
    }
    refuse(JITKILN_ERROR_LIMIT, binding_, "the block has {} threads, but the kernel's {} allow {}",
           threads_,
           binding_.info.max_threads == binding_.max_threads ? "launch bounds" : "registers",
           binding_.max_threads);
}

void Launch::choose_grid() {
    const Device& device = *binding_.context.device;
    grid_ = filled_in(config_.grid);
    if ((config_.flags & JITKILN_LAUNCH_OVER_ELEMENTS) != 0) {
        if (is_given(config_.grid)) {
            refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
                   "the launch gives both a grid and a number of elements");
        }
        const std::uint64_t width = std::max(cluster_[0], 1U);
        const std::uint64_t step = width * threads_;
        const std::uint64_t groups =
            config_.elements / step + (config_.elements % step != 0 ? 1 : 0);
        if (groups > device.max_grid[0] / width) {
            refuse(JITKILN_ERROR_LIMIT, binding_,
                   "{} elements need more than the {} blocks of {} threads that {} allows",
                   config_.elements, device.max_grid[0], threads_, device.name);
        }
        grid_[0] = static_cast<std::uint32_t>(binding_.info.grid_counts_clusters ? groups
                                                                                 : groups * width);
    } else if (config_.elements != 0) [[unlikely]] {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "elements are given without JITKILN_LAUNCH_OVER_ELEMENTS");
    } else {
        check_not_empty(grid_, "grid", "blocks");
    }
    if (!within(grid_, device.max_grid)) [[unlikely]] {
        refuse(JITKILN_ERROR_LIMIT, binding_, "the grid is {}; {} allows at most {}", text(grid_),
               device.name, text(device.max_grid));
    }
}

void Launch::check_cluster() const {
    const Device& device = *binding_.context.device;
    if (device.capability < 90) {
        refuse(JITKILN_ERROR_UNSUPPORTED, binding_, "clusters need sm_90 or later, and {} is {}",
               device.name, device.architecture);
    }
    check_not_empty(cluster_, "cluster", "blocks");
    const Size required =
        filled_in(Size{binding_.cluster[0], binding_.cluster[1], binding_.cluster[2]}.data());
    if (required[0] != 0 && required != cluster_) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "the cluster is {}, but the kernel requires {}", text(cluster_), text(required));
    }
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
        if (!binding_.info.grid_counts_clusters && grid_[axis] % cluster_[axis] != 0) {
            refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
                   "the grid of {} is no multiple of the cluster of {}", text(grid_),
                   text(cluster_));
        }
    }
}

void Launch::check_cooperative(Entry& entry) const {
    const Device& device = *binding_.context.device;
    const std::uint64_t blocks =
        volume(grid_) * (binding_.info.grid_counts_clusters ? volume(cluster_) : 1);
    const std::uint64_t each = active_blocks(entry, binding_, threads_, shared_);
    if (blocks > each * device.multiprocessors) {
        refuse(JITKILN_ERROR_LIMIT, binding_,
               "a cooperative grid must be resident all at once; this one has {} blocks, and {} "
               "holds {} ({} on each of {} multiprocessors)",
               blocks, device.name, each * device.multiprocessors, each, device.multiprocessors);
    }
}

template <class Use>
cu::Result Launch::with_driver_config(Use use) const {
    constexpr std::size_t ours = 4;
    const std::size_t theirs = config_.attribute_count;
    if (theirs > limits::items || (theirs > 0 && config_.attributes == nullptr)) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_, "there are not {} launch attributes at {}",
               theirs, config_.attributes);
    }
    std::array<cu::LaunchAttribute, 16> few;
    std::vector<cu::LaunchAttribute> many(ours + theirs > few.size() ? ours + theirs : 0);
    cu::LaunchAttribute* const all = many.empty() ? few.data() : many.data();
    unsigned count = 0;
    if ((config_.flags & JITKILN_LAUNCH_COOPERATIVE) != 0) {
        all[count++] = {cu::launch_cooperative, {1}};
    }
    if ((config_.flags & JITKILN_LAUNCH_DEPENDENT) != 0) {
        all[count++] = {cu::launch_dependent, {1}};
    }
    if (cluster_[0] != 0) {
        all[count++] = {cu::launch_cluster, {cluster_[0], cluster_[1], cluster_[2]}};
    }
    if (config_.priority != 0) {
        all[count++] = {cu::launch_priority, {static_cast<std::uint32_t>(config_.priority)}};
    }
    if (theirs > 0) {
        std::memcpy(all + count, config_.attributes, theirs * sizeof *all);
        count += theirs;
    }
    return use(cu::LaunchConfig{{grid_[0], grid_[1], grid_[2]},
                                {block_[0], block_[1], block_[2]},
                                shared_,
                                static_cast<cu::Stream>(config_.stream),
                                count > 0 ? all : nullptr,
                                count});
}

void Launch::submit(const Place& place, const Arguments& arguments) const {
    const cu::Result result = with_driver_config([&](const cu::LaunchConfig& config) {
        return place.api.launch(&config, binding_.function, const_cast<void**>(arguments.values),
                                nullptr);
    });
    if (result != cu::success) [[unlikely]] {
        fail_submit(result);
    }
}

void Launch::fail_submit(cu::Result result) const {
    constexpr std::uint64_t portable_blocks = 8;
    std::string doing = fmt::format("launch kernel '{}' with a grid of {} and blocks of {}",
                                    binding_.info.name, text(grid_), text(block_));
    if (cluster_[0] != 0) {
        doing += fmt::format(" in clusters of {}", text(cluster_));
    }
    if (volume(cluster_) > portable_blocks) {
        doing += fmt::format(" (more than {} blocks need the attribute {})", portable_blocks,
                             attribute_name(JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED));
    }
    fail_driver(result, doing);
}

std::uint32_t Launch::active_clusters() const {
    if (cluster_[0] == 0 && config_.attribute_count == 0) {
        refuse(JITKILN_ERROR_INVALID_ARGUMENT, binding_,
               "neither the launch nor the kernel gives a cluster size");
    }
    const ContextScope scope(binding_.context);
    int clusters = 0;
    check(with_driver_config([&](const cu::LaunchConfig& config) {
              return driver().active_clusters(&clusters, binding_.function, &config);
          }),
          "work out how many clusters fit");
    return clusters;
}

} // namespace kiln
