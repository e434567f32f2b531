// The first launch of a kernel that takes a struct, whose members the compiler has to tell.
#include "measure.hpp"

using namespace jitkiln;

// struct_start ARCHITECTURE [launch]: from source text to the first result, with an empty cache.
// With no GPU it ends when the parameter's type is known, which is all that a launch waits for.
void bench::struct_start(const Arguments& arguments) {
    struct Params {
        float a;
        int n;
        const float* x;
        float* y;
    };
    const std::string source = read_file("struct_cub.cu");
    const auto build = [&] {
        Binary binary = Program(Compiler()).add_source(source).add_target(arguments.at(0)).build();
        if (binary.target().param_layout(0, 0).members().size() != 4) {
            throw std::runtime_error("the members of the parameter are not known");
        }
        return binary;
    };
    Binary binary;
    if (arguments.size() == 1) {
        report("ms", 1e3 * seconds([&] { binary = build(); }));
        return;
    }
    enter_primary_context();
    const std::vector<float> ones(32, 1);
    const Buffer<float> x(ones);
    const Buffer<float> y(ones);
    const Params params{2, 32, reinterpret_cast<const float*>(x.address().value), // NOLINT
                        reinterpret_cast<float*>(y.address().value)};             // NOLINT
    Kernel kernel;
    report("ms", 1e3 * seconds([&] {
                     kernel = build().load().kernel("cub_sum");
                     kernel.launch({1, 32}, params);
                     synchronize();
                 }));
    if (y.read().at(0) != 65) {
        throw std::runtime_error("the kernel with a struct gave a wrong sum");
    }
}
