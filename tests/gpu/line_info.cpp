#include "gpu.hpp"

using test::has;

namespace {

void fault_on_line_3(const char* option) {
    const char* const source = "__global__ void stray(int* x) {\n"
                               "    int value = threadIdx.x;\n"
                               "    x[12] = value;\n"
                               "}\n";
    test::program(source).add_option(option).build().load().kernel("stray").launch({1, 1}, nullptr);
    CHECK_THROWS(jitkiln::synchronize());
}

void check_tool(const char* option, const std::vector<std::string>& command,
                const std::string& expected) {
    if (test::is_own_process()) {
        fault_on_line_3(option);
    } else if (const auto output = test::output_of_own_process(command)) {
        CHECK_THAT(*output, has("test.cu:3") && has(expected));
    } else {
        test::skip(command[0] + " is not installed");
    }
}

} // namespace

TEST_CASE("compute-sanitizer shows the line of a source in memory", "[faults]") {
    NEEDS_GPU();
    check_tool("-lineinfo", {"compute-sanitizer"}, "Invalid __global__ write");
}

TEST_CASE("cuda-gdb shows the line of a source in memory", "[faults]") {
    NEEDS_GPU();
    check_tool("-G", {"cuda-gdb", "-batch", "-ex", "run", "-ex", "list 3,3", "--args"},
               "x[12] = value;");
}
