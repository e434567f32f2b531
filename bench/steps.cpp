// The time for each kernel of a step of small ones, whose arguments all change at each step.
#include "measure.hpp"

#include <random>

using namespace jitkiln;

namespace {

constexpr int kernel_count = 16;

/// Few enough that the driver's queue does not fill up and make the host wait.
constexpr int launches_in_round = 640;

class Steps {
public:
    /// The length of each step, and whether its kernels are drawn at random.
    struct Shape {
        int length = kernel_count;
        bool is_random = false;
    };
    using Round = std::function<double()>;

    explicit Steps(const Module& module) {
        for (int i = 0; i < kernel_count; ++i) {
            kernels_.push_back(module.kernel("part<" + std::to_string(i) + ">"));
            functions_.push_back(kernels_.back().cufunction());
        }
    }

    Round raw(Shape shape, bool until_finished) {
        const auto launch = [this, call = CU_FUNCTION(cuLaunchKernel)](int i, auto... arguments) {
            std::array<void*, 4> values{&arguments...};
            if (call(functions_[i], 1, 1, 1, 32, 1, 1, 0, stream_.raw(), values.data(), nullptr) !=
                CUDA_SUCCESS) {
                throw std::runtime_error("cuLaunchKernel failed");
            }
        };
        return round(shape, until_finished, launch, [] {});
    }

    /// The driver's own share of a batch: new arguments for each node of a graph, and its launch.
    Round raw_graph() {
        const auto node = [this](int i, void** values) {
            return CUDA_KERNEL_NODE_PARAMS{functions_[i], 1, 1, 1, 32, 1, 1, 0, values, {}, {}, {}};
        };
        std::uint64_t zero = 0;
        std::array<void*, 4> zeros{&zero, &zero, &zero, &zero};
        std::array<CUgraphNode, kernel_count> nodes{};
        CUgraph graph = nullptr;
        CU(cuGraphCreate, &graph, 0);
        for (int i = 0; i < kernel_count; ++i) {
            const CUDA_KERNEL_NODE_PARAMS first = node(i, zeros.data());
            CU(cuGraphAddKernelNode, &nodes[i], graph, i > 0 ? &nodes[i - 1] : nullptr,
               i > 0 ? 1 : 0, &first);
        }
        CUgraphExec instance = nullptr;
        CU(cuGraphInstantiate, &instance, graph, 0);
        const auto update = [=](int i, auto... arguments) {
            std::array<void*, 4> values{&arguments...};
            const CUDA_KERNEL_NODE_PARAMS changed = node(i, values.data());
            CU(cuGraphExecKernelNodeSetParams, instance, nodes[i], &changed);
        };
        return round({}, false, update, [=, this] { CU(cuGraphLaunch, instance, stream_.raw()); });
    }

    Round plain(Shape shape) {
        const auto launch = [this](int i, auto... arguments) {
            kernels_[i].launch({1, 32, 0, stream_}, arguments...);
        };
        return round(shape, true, launch, [] {});
    }

    Round batched(Shape shape, bool until_finished) {
        const Batch batch;
        const auto add = [this, batch](int i, auto... arguments) {
            batch.add(kernels_[i], {1, 32}, arguments...);
        };
        return round(shape, until_finished, add, [this, batch] { batch.submit(stream_); });
    }

private:
    template <class MakeLaunch, class EndStep>
    Round round(Shape shape, bool until_finished, MakeLaunch launch, EndStep end_step) {
        return [=, this] {
            std::array<int, launches_in_round> order{};
            for (int i = 0; i < launches_in_round; ++i) {
                order[i] =
                    shape.is_random ? static_cast<int>(random_() % kernel_count) : i % shape.length;
            }
            stream_.synchronize();
            const auto work = [&] {
                for (int first = 0; first < launches_in_round; first += shape.length) {
                    const int odd = ++step_ % 2;
                    const float* x = arrays_[odd].data();
                    float* y = arrays_[2 + odd].data();
                    for (int i = first; i < first + shape.length; ++i) {
                        launch(order[i], static_cast<float>(step_), x, y, 31 + odd);
                    }
                    end_step();
                }
                if (until_finished) {
                    stream_.synchronize();
                }
            };
            return bench::seconds(work) / launches_in_round;
        };
    }

    static Buffer<float> zeros() { return Buffer<float>(std::vector<float>(32, 0)); }

    Stream stream_;
    std::vector<Kernel> kernels_;
    std::vector<CUfunction> functions_;
    std::array<Buffer<float>, 4> arrays_{zeros(), zeros(), zeros(), zeros()};
    std::mt19937 random_{1};
    int step_ = 0;
};

} // namespace

void bench::steps(const Arguments& /*arguments*/) {
    constexpr int rounds = 61;
    enter_primary_context();
    Program program{Compiler()};
    program.add_source_file("step.cu");
    for (int i = 0; i < kernel_count; ++i) {
        program.add_name("part<" + std::to_string(i) + ">");
    }
    Steps all(program.build().load());
    report("step", compare(rounds, all.batched({}, true), all.raw({}, true)));
    report("step_host", compare(rounds, all.batched({}, false), all.raw({}, false)));
    report("step_host.floor", compare(rounds, all.raw_graph(), all.raw({}, false)));

    // These are over jitkiln's plain launches.
    const auto against_plain = [&](const char* name, Steps::Shape shape) {
        report(name, compare(rounds, all.batched(shape, true), all.plain(shape)));
    };
    against_plain("step_never_repeats", {kernel_count, true});
    against_plain("step_of_one", {1});
    against_plain("step.of_two", {2});
    against_plain("step.of_four", {4});
    against_plain("step.random_pairs", {2, true});
    against_plain("step.random_fours", {4, true});
}
