// Builds of a CUB kernel in a process that has built before, against NVRTC called directly.
#include "measure.hpp"

#include <sys/resource.h>

#include <algorithm>

using namespace jitkiln;

namespace {

constexpr int rebuild_rounds = 5;
constexpr int batch_size = 16;

// Of this process, and of the workers that have ended.
double processor_seconds() {
    double total = 0;
    for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        getrusage(who, &usage);
        for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
            total += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
        }
    }
    return total;
}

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
        // The second build precompiles the includes.
        const double first = ours(edited(), "");
        bench::report("edit_cub.second_over_first", ours(edited(), "") / first);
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
        family(generic);
    }

    // It follows edits(), so the cache has the includes. Each round starts its own workers.
    void sweep() {
        const auto ours = [&] {
            const double before = processor_seconds();
            {
                const Compiler compiler;
                const std::string source = edited();
                build_together([&](int radius) {
                    return program_of(compiler, source)
                        .add_option("-DRADIUS=" + std::to_string(radius));
                });
            }
            return processor_seconds() - before;
        };
        const double together = bench::median({ours(), ours(), ours()});
        const double before = processor_seconds();
        for (int radius = 0; radius < batch_size; ++radius) {
            serial_seconds_ += raw("#define RADIUS " + std::to_string(radius) + "\n" + source_, "");
        }
        const double serial = processor_seconds() - before;
        bench::report("sweep_cub", {together / serial, together, serial});
    }

    // It follows sweep(), whose compiles by NVRTC are its baseline too.
    void batch() {
        const auto ours = [&] {
            Compiler compiler;
            compiler.set_cache_directory(compiler.cache_info().directory + "/batch-" +
                                         std::to_string(++serial_));
            return bench::seconds(
                [&] { build_together([&](int) { return program_of(compiler, edited()); }); });
        };
        const double together = bench::median({ours(), ours(), ours()});
        bench::report("batch_cub", {together / serial_seconds_, together, serial_seconds_});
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
    // Four times as many instances as workers, started together against one by one.
    void family(const std::string& generic) {
        Compiler compiler;
        compiler.set_worker_count(batch_size / 4);
        const auto build = [&](bool together) {
            const Family family(program_of(compiler, generic + "// " + std::to_string(++serial_)));
            std::vector<std::string> names(batch_size);
            std::generate(names.begin(), names.end(), [threads = 0]() mutable {
                return "total<" + std::to_string(threads += 32) + ">";
            });
            return bench::seconds([&] {
                std::vector<Job> jobs = together ? family.start_all(names) : std::vector<Job>();
                while (jobs.size() < names.size()) {
                    jobs.push_back(family.start(names[jobs.size()]));
                }
                for (const Job& job : jobs) {
                    job.binary();
                }
            });
        };
        bench::report("instance_cub.together",
                      bench::compare(
                          3, [&] { return build(true); }, [&] { return build(false); }));
    }

    static void build_together(const std::function<Program(int)>& program) {
        std::vector<Job> jobs(batch_size);
        for (int i = 0; i < batch_size; ++i) {
            jobs[i] = program(i).start();
        }
        for (const Job& job : jobs) {
            job.binary();
        }
    }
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
    double serial_seconds_ = 0;
};

} // namespace

void bench::rebuilds(const Arguments& /*arguments*/) {
    Rebuilds rebuilds;
    rebuilds.edits();
    rebuilds.sweep();
    rebuilds.batch();
    rebuilds.respecialize();
}
