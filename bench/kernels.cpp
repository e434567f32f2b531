// GPU time of folded and link-time optimized kernels, against the same code as one unit.
#include "measure.hpp"

#include <numeric>

using namespace jitkiln;

namespace {

constexpr int rounds = 31;

class Timer {
public:
    Timer() : in_(ramp()) {
        CU(cuEventCreate, &begin_, 0);
        CU(cuEventCreate, &end_, 0);
    }

    std::function<double()> operator()(const Kernel& kernel) const {
        return [this, kernel] {
            constexpr int each = 10;
            run(kernel); // so that the GPU is busy when the clock starts
            CU(cuEventRecord, begin_, nullptr);
            for (int i = 0; i < each; ++i) {
                run(kernel);
            }
            CU(cuEventRecord, end_, nullptr);
            CU(cuEventSynchronize, end_);
            float milliseconds = 0;
            CU(cuEventElapsedTime, &milliseconds, begin_, end_);
            return milliseconds / 1e3 / each;
        };
    }

    /// A kernel that computes something else would be no fair comparison.
    void check_agree(const Kernel& first, const Kernel& second) const {
        const auto total = [&](const Kernel& kernel) {
            CU(cuMemsetD32, out_.address().value, 0, count);
            run(kernel);
            const std::vector<float> values = out_.read();
            return std::accumulate(values.begin(), values.end(), 0.0);
        };
        if (!(std::abs(total(first) / total(second) - 1) < 1e-5)) {
            throw std::runtime_error("two builds of '" + first.info().name + "' disagree");
        }
    }

private:
    static constexpr int count = 1 << 24;

    static std::vector<float> ramp() {
        std::vector<float> values(count);
        for (int i = 0; i < count; ++i) {
            values[i] = static_cast<float>(i % 1000) / 1000;
        }
        return values;
    }
    void run(const Kernel& kernel) const { kernel.launch({count / 256, 256}, in_, out_, count); }

    Buffer<float> in_;
    Buffer<float> out_{count};
    CUevent begin_ = nullptr;
    CUevent end_ = nullptr;
};

void folded(const Compiler& compiler, const Timer& time) {
    const std::string source = bench::read_file("specialized.cu");
    const auto load = [&](const std::string& constants) {
        return Program(compiler).add_source(constants + source).build().load();
    };
    const Module literal = load("constexpr int radius = 8; constexpr unsigned width = 96, "
                                "height = 50, recipe = 0x1b2d6c93;");
    const Module specialized =
        load("JITKILN_SPEC(int, radius, 1); JITKILN_SPEC(unsigned, width, 1);"
             "JITKILN_SPEC(unsigned, height, 1); JITKILN_SPEC(unsigned, recipe, 0);");
    double worst = 0;
    for (const std::string name : {"filter", "indexing", "branchy"}) {
        const Kernel symbol = specialized.kernel(name);
        symbol.set_specs(
            Specs().set("radius", 8).set("width", 96).set("height", 50).set("recipe", 0x1b2d6c93));
        const Kernel variant = symbol.clone();
        variant.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
        time.check_agree(variant, literal.kernel(name));
        time.check_agree(variant, symbol);
        const auto result = bench::compare(rounds, time(variant), time(literal.kernel(name)));
        bench::report("folded_kernel." + name, result);
        bench::report("folded_kernel." + name + ".gain_over_symbol",
                      bench::compare(rounds, time(symbol), time(variant)).ratio);
        worst = std::max(worst, result.ratio);
    }
    bench::report("folded_kernel", worst);
}

void callback(const Compiler& compiler, const Timer& time) {
    const std::string kernel = R"(
        __device__ float step(float value, int turn);
        extern "C" __global__ void iterate(const float* in, float* out, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            float value = in[i];
            for (int turn = 0; turn < 64; ++turn) value = step(value, turn);
            out[i] = value;
        })";
    const std::string step =
        "__device__ float step(float value, int turn) { return value * 0.99f + turn; }";
    const auto linked = [&](jitkiln_output output) {
        const Binary prebuilt = Program(compiler).add_source(kernel).set_output(output).build();
        return Program(compiler).add_input_binary(prebuilt).add_source(step).build().load().kernel(
            "iterate");
    };
    const Kernel whole =
        Program(compiler).add_source(kernel + step).build().load().kernel("iterate");
    const Kernel optimized = linked(JITKILN_OUTPUT_LTO_IR);
    time.check_agree(optimized, whole);
    bench::report("lto_callback", bench::compare(rounds, time(optimized), time(whole)));
    bench::report(
        "lto_callback.without_lto",
        bench::compare(rounds, time(linked(JITKILN_OUTPUT_RELOCATABLE)), time(whole)).ratio);
}

} // namespace

void bench::kernels(const Arguments& /*arguments*/) {
    enter_primary_context();
    const Compiler compiler;
    const Timer time;
    folded(compiler, time);
    callback(compiler, time);
}
