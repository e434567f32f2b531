// The same random work goes through a batch and through plain calls, and must give the same memory.
#include "gpu.hpp"

#include <random>

using namespace jitkiln;

namespace {

// Each step changes a word in a way that can be undone, so no later step hides a wrong one.
const std::string random_source = R"(
    __constant__ unsigned table;
    template <unsigned Kind>
    __global__ void mix(unsigned* to, const unsigned* from, unsigned salt) {
        for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < 128; i += gridDim.x * blockDim.x) {
            const unsigned word = to[i] * 2654435761u + Kind + salt + table + bias
                                  + from[(i + 1) % 128] + 7 * gridDim.x + 11 * blockDim.x;
            to[i] = word ^ word >> 15;
        }
    })";

constexpr std::size_t lasting_arrays = 4; // the others are also overwritten
constexpr std::size_t all_arrays = 6;
constexpr std::size_t kernel_count = 6;

/// What a step keeps from one time to the next; all else is drawn anew.
struct StepKind {
    enum What { launch, own_values, new_values, independent, fill, copy, write, symbol } what;
    std::size_t kernel;
};

std::vector<StepKind> draw_sequence(std::mt19937& random) {
    std::vector<StepKind> sequence(1 + random() % 10);
    for (StepKind& step : sequence) {
        const auto number = random() % 32;
        step = {number <= StepKind::symbol ? static_cast<StepKind::What>(number) : StepKind::launch,
                random() % kernel_count};
    }
    return sequence;
}

/// One of the two runs. With no batch it makes plain calls.
class RandomRun {
public:
    RandomRun(const std::array<Binary, 2>& binaries, std::optional<Batch> batch)
        : batch_(std::move(batch)) {
        for (const Binary& binary : binaries) {
            const Module module = binary.load();
            tables_.push_back(module.symbol("table"));
            for (const char* name : {"mix<0>", "mix<1>", "mix<2>"}) {
                kernels_.push_back(module.kernel(name));
            }
        }
        for (unsigned i = 0; i < all_arrays; ++i) {
            arrays_.emplace_back(std::vector<unsigned>(128, i));
        }
    }

    void run(const std::vector<StepKind>& sequence) {
        for (const StepKind& step : sequence) {
            make(step);
        }
        if (batch_) {
            batch_->submit(stream_);
        }
    }

    std::vector<std::vector<unsigned>> memory() const {
        stream_.synchronize();
        std::vector<std::vector<unsigned>> all;
        for (const Buffer<unsigned>& array : arrays_) {
            all.push_back(array.read());
        }
        return all;
    }

private:
    unsigned draw(std::size_t below = UINT32_MAX) { return random_() % below; }

    void launch(const Kernel& kernel, std::size_t to, std::size_t from, const Specs& specs = {}) {
        const unsigned grid = 1 + draw(2);
        Launch config(grid, 32 << draw(3));
        const unsigned salt = draw(2) == 0 ? 0 : draw();
        if (batch_) {
            batch_->add(kernel, config, specs, arrays_[to], arrays_[from], salt);
        } else {
            kernel.launch(config.stream(stream_), specs, arrays_[to], arrays_[from], salt);
        }
    }

    void make(const StepKind& step) {
        const Kernel& kernel = kernels_[step.kernel];
        const Kernel& with_constant = kernels_[3 + step.kernel % 3];
        const std::size_t to = draw(lasting_arrays);
        const std::size_t from = (to + 1 + draw(all_arrays - 1)) % all_arrays;
        Buffer<unsigned>& scratch = arrays_[lasting_arrays + draw(all_arrays - lasting_arrays)];
        const unsigned value = draw();
        const auto side_by_side = [&] {
            for (std::size_t i = 0; i < lasting_arrays; ++i) {
                launch(kernel, i, lasting_arrays);
            }
        };
        const Symbol& table = tables_[step.kernel % 2];
        switch (step.what) {
        case StepKind::launch:
            return launch(kernel, to, from);
        case StepKind::own_values:
            return launch(with_constant, to, from, Specs().set("bias", value));
        case StepKind::new_values:
            with_constant.module().set_spec("bias", value);
            return launch(with_constant, to, from);
        case StepKind::independent:
            return batch_ ? batch_->independent(side_by_side) : side_by_side();
        case StepKind::fill:
            return batch_ ? batch_->add_fill(scratch, value) : scratch.fill_async(value, stream_);
        case StepKind::copy:
            return batch_ ? batch_->add_copy(scratch, arrays_[to])
                          : scratch.copy_from_async(arrays_[to], stream_);
        case StepKind::write:
            return batch_ ? batch_->add_write(scratch, to, &value, 1)
                          : scratch.write_async(to, &value, 1, stream_);
        case StepKind::symbol:
            return batch_ ? batch_->add_write(table, value)
                          : table.write_async(0, &value, sizeof value, stream_);
        }
    }

    std::optional<Batch> batch_;
    Stream stream_ = test::non_blocking_stream();
    std::vector<Kernel> kernels_;
    std::vector<Symbol> tables_;
    std::vector<Buffer<unsigned>> arrays_;
    std::mt19937 random_{17};
};

Binary build_mixers(const std::string& bias) {
    return test::program(bias + random_source)
        .add_name("mix<0>")
        .add_name("mix<1>")
        .add_name("mix<2>")
        .build();
}

} // namespace

TEST_CASE("100,000 random batches give what plain launches give", "[batch]") {
    NEEDS_GPU();
    const std::array binaries = {build_mixers("constexpr unsigned bias = 1;"),
                                 build_mixers("JITKILN_SPEC(unsigned, bias, 1);")};
    RandomRun batched(binaries, Batch());
    RandomRun plain(binaries, std::nullopt);
    std::mt19937 random(2027);
    std::vector<std::vector<StepKind>> usual(24);
    for (std::vector<StepKind>& sequence : usual) {
        sequence = draw_sequence(random);
    }
    auto earlier = plain.memory();
    for (int count = 1; count <= 100'000; ++count) {
        // Most sequences come back, and now and then one is replaced, so that graphs come and go.
        std::vector<StepKind>& known = usual[random() % usual.size()];
        if (random() % 100 == 0) {
            known = draw_sequence(random);
        }
        const std::vector<StepKind> sequence = random() % 10 == 0 ? draw_sequence(random) : known;
        batched.run(sequence);
        plain.run(sequence);
        if (count % 1000 == 0) {
            INFO("after " << count << " batches");
            const auto expected = plain.memory();
            REQUIRE(expected != earlier);
            REQUIRE(batched.memory() == expected);
            earlier = expected;
        }
    }
}
