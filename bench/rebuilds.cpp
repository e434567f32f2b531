// Builds of a CUB kernel in a process that has built before, against NVRTC called directly.
#include "measure.hpp"

#include <thread>

using namespace jitkiln;

namespace {

constexpr int rebuild_rounds = 3;

class Rebuilds {
public:
    Rebuilds() { nvrtc_.compile(""); }

    void edits() {
        const Compiler compiler;
        const auto ours = [&](const std::string& source, const std::string& name) {
            Program program = program_of(compiler, source);
            if (!name.empty()) {
                program.add_name(name);
            }
            return bench::seconds([&] { program.build(); });
        };
        // A person takes longer over an edit than a worker does over its precompiled header.
        const double first = ours(edited(), "");
        std::this_thread::sleep_for(std::chrono::duration<double>(4 * first));
        bench::report("edit_cub", bench::compare(
                                      rebuild_rounds, [&] { return ours(edited(), ""); },
                                      [&] { return raw(edited(), ""); }));

        const std::string generic = source_ + R"(
            template <int Threads> __global__ void total(const int* x, int* y) {
                __shared__ typename cub::BlockReduce<int, Threads>::TempStorage storage;
                *y = cub::BlockReduce<int, Threads>(storage).Sum(x[threadIdx.x]);
            })";
        const auto instance = [&] { return "total<" + std::to_string(32 * ++serial_) + ">"; };
        bench::report("instance_cub", bench::compare(
                                          rebuild_rounds, [&] { return ours(generic, instance()); },
                                          [&] { return raw(generic, instance()); }));
    }

    void batch() {
        constexpr int count = 16;
        const auto ours = [&] {
            const Compiler compiler;
            return bench::seconds([&] {
                std::vector<Job> jobs(count);
                for (Job& job : jobs) {
                    job = program_of(compiler, edited()).start();
                }
                for (const Job& job : jobs) {
                    job.binary();
                }
            });
        };
        const double together = bench::median({ours(), ours(), ours()});
        double serial = 0;
        for (int i = 0; i < count; ++i) {
            serial += raw(edited(), "");
        }
        bench::report("batch_cub", {together / serial, together, serial});
    }

    void respecialize() {
        const std::size_t body = source_.find("#ifndef RADIUS");
        const Program program =
            program_of(Compiler(), source_.substr(0, body) +
                                       "JITKILN_SPEC(int, radius, 0);\n#define RADIUS radius\n" +
                                       source_.substr(body));
        const Binary binary = program.build();
        const Kernel kernel = has_device() ? binary.load().kernel("cub_sum") : Kernel();
        int radius = 0;
        const auto fold = [&] {
            if (has_device()) {
                kernel.set_spec("radius", ++radius);
                kernel.set_spec_mode(JITKILN_SPEC_MODE_FOLDED);
                kernel.fold();
            } else {
                Program(program).set_spec("radius", ++radius).fold_spec("radius").build();
            }
        };
        const auto recompile = [&] {
            return raw("#define RADIUS " + std::to_string(radius) + "\n" + source_, "");
        };
        bench::report("respecialize_cub", bench::compare(
                                              5, [&] { return bench::seconds(fold); }, recompile));
    }

private:
    Program program_of(const Compiler& compiler, const std::string& source) const {
        return Program(compiler).add_source(source).add_target(target_);
    }
    std::string edited() {
        return source_ + "__global__ void edit(int* x) { *x = " + std::to_string(++serial_) + "; }";
    }
    double raw(const std::string& source, const std::string& name) const {
        return bench::seconds([&] { nvrtc_.compile(source, name); });
    }

    std::string source_ = bench::read_file("cub.cu");
    std::string target_ = bench::architecture();
    bench::RawNvrtc nvrtc_{Compiler().toolkit_info(), target_};
    int serial_ = 0;
};

} // namespace

void bench::rebuilds(const Arguments& /*arguments*/) {
    Rebuilds rebuilds;
    rebuilds.edits();
    rebuilds.batch();
    rebuilds.respecialize();
}
