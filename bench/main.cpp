// One part of the benchmark, in a process of its own. bench/run starts it in bench/kernels.
#include "measure.hpp"

#include <iostream>
#include <map>

int main(int argc, char** argv) try {
    const std::map<std::string, void (*)(const bench::Arguments&)> parts = {
        {"launches", bench::launches}, {"steps", bench::steps},
        {"kernels", bench::kernels},   {"start", bench::start},
        {"cold", bench::cold},         {"rebuilds", bench::rebuilds},
        {"hit", bench::hit},           {"calls", bench::calls},
        {"floors", bench::floors},     {"struct_start", bench::struct_start}};
    if (argc < 2 || !parts.contains(argv[1])) {
        std::cerr << "this program is started by bench/run\n";
        return 2;
    }
    parts.at(argv[1])({argv + 2, argv + argc});
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
