// Whole builds through the public interface, while file calls fail and processes are killed.
#include "../../capi/compiler_handle.hpp"

#include "base/file.hpp"
#include "file_calls.hpp"
#include "support/tools.hpp"
#include "toy_cache.hpp"
#include "tune/store.hpp"

#include <jitkiln/jitkiln.hpp>

#include <sys/wait.h>

#include <csignal>
#include <future>
#include <random>

namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::kill_count;

enum class Steps { nvrtc, precompiled, nvcc };

// The size of `data` shows which header a build saw.
class Project {
public:
    explicit Project(Steps steps = Steps::nvrtc) : steps_(steps) {
        folder.write("second/n.h", "#define N 1\n");
        folder.write("other.ptx", ".version 7.8\n.target sm_80\n.address_size 64\n"
                                  ".visible .entry other() { ret; }\n");
        edit();
    }

    /// No earlier build has seen the new text.
    void edit() {
        // A header that is large, and stays for some builds, gets precompiled.
        const bool is_heavy = steps_ == Steps::precompiled;
        const std::size_t in_header = is_heavy ? ++size / 4 * 4 : ++size;
        folder.write("first/n.h", fmt::format("#define N {}\n/*{:{}}*/\n", in_header, "",
                                              is_heavy ? 300'000 : 1));
        folder.write("main.cu", fmt::format("#include <n.h>\n__device__ char data[N + {}];\n",
                                            size - in_header));
    }

    bool lacks_tools() const {
        const jitkiln::ToolkitInfo toolkit = new_compiler().toolkit_info();
        const bool lacks = (steps_ == Steps::nvcc && !test::find_tool(toolkit.root, "nvcc")) ||
                           (steps_ == Steps::precompiled && toolkit.nvrtc_version < 12080);
        if (lacks) {
            test::skip("this toolkit has no nvcc, or no precompiled headers");
        }
        return lacks;
    }

    jitkiln::Compiler new_compiler() const {
        jitkiln::Compiler compiler;
        compiler.raw()->value = std::make_shared<kiln::Compiler>(worker_);
        return compiler.set_cache_directory(folder / "cache");
    }

    jitkiln::Program program(const jitkiln::Compiler& compiler, bool links = false) const {
        jitkiln::Program program(compiler);
        program.add_source_file(folder / "main.cu").add_target("sm_80");
        program.add_include_path(folder / "first").add_include_path(folder / "second");
        if (steps_ == Steps::nvcc) {
            program.set_front_end(JITKILN_FRONT_END_NVCC);
        }
        if (links) {
            program.add_input_file(folder / "other.ptx");
        }
        return program;
    }

    void check(const jitkiln::Binary& binary) const {
        REQUIRE(binary.target().symbol("data").size == size);
    }

    test::Scratch folder;
    std::size_t size = 1;

private:
    Steps steps_;
    std::string worker_ = test::build_path("jitkiln-worker");
};

class Baseline {
public:
    /// Waits until this process has no child, and no descriptor that it lacked at first.
    bool is_restored() const {
        return eventually([&] {
            siginfo_t child{};
            return open_descriptors() <= descriptors_ &&
                   waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0;
        });
    }

private:
    static std::size_t open_descriptors() { return kiln::list_directory("/proc/self/fd").size(); }

    std::size_t descriptors_ = open_descriptors();
};

// Runs `round` for each N, with a function that builds while the Nth file call of this thread
// fails, and then once more with none failing. Gives the number of calls. It tries every
// `stride`th, or all of them if JITKILN_FULL_SWEEPS is set.
using Journey = std::function<jitkiln::Binary()>;
int sweep(Project& project, const std::function<void(const std::function<void(Journey)>&)>& round,
          int stride = 1) {
    stride = kiln::environment("JITKILN_FULL_SWEEPS") ? 1 : stride;
    int made = 0;
    for (int failing = 0; failing <= made + stride - 1; failing += stride) {
        round([&](const Journey& journey) {
            made = 0;
            std::string failed;
            jitkiln::Binary binary;
            try {
                const test::FileCalls calls([&, own = gettid()](auto call, auto path) {
                    if (gettid() != own || made++ != failing) {
                        return 0;
                    }
                    failed = fmt::format("call {} failed: {} {}", failing, call, path);
                    return EIO;
                });
                binary = journey();
            } catch (const jitkiln::Error& error) {
                INFO(failed << "; " << error.what());
                REQUIRE(error.status() != JITKILN_ERROR_INTERNAL);
                REQUIRE(!failed.empty());
            }
            INFO(failed);
            if (binary) {
                project.check(binary);
            }
            project.check(journey());
        });
    }
    return made;
}

// A worker's children are the tools of nvcc, and one in a group of its own that cleans up after
// them.
bool kill_worker_or_tool(int worker, std::mt19937& random) {
    std::vector<int> tools = test::children_of(worker);
    std::erase_if(tools, [&](int child) { return getpgid(child) != worker; });
    return tools.empty() || random() % 2 == 0 ? test::kill_if_own_child(worker)
                                              : kill(tools.front(), SIGKILL) == 0;
}

} // namespace

TEST_CASE("any one file call of a compiler's first build may fail") {
    const Baseline baseline;
    Project project;
    CHECK(sweep(project, [&](const auto& attempt) {
              project.new_compiler().clear_cache();
              const jitkiln::Compiler compiler = project.new_compiler().set_worker_count(1);
              attempt([&] { return project.program(compiler).build(); });
          }) > 50);
    CHECK(baseline.is_restored());
}

TEST_CASE("any one file call of a rebuild and its link may fail") {
    Project project;
    std::optional<jitkiln::Compiler> compiler;
    const auto build = [&] { return project.program(*compiler, true).build(); };
    const Baseline baseline;
    compiler = project.new_compiler();
    project.check(build());
    CHECK(sweep(project, [&](const auto& attempt) {
              project.edit();
              attempt(build);
          }) > 50);
    compiler.reset();
    CHECK(baseline.is_restored());
}

TEST_CASE("any one file call of a build by nvcc or with precompiled includes may fail") {
    const Steps steps = GENERATE(as<Steps>(), Steps::precompiled, Steps::nvcc);
    const Baseline baseline;
    if (Project project(steps); !project.lacks_tools()) {
        const jitkiln::Compiler compiler = project.new_compiler();
        const auto build = [&] { return project.program(compiler).build(); };
        project.check(build());
        CHECK(sweep(
                  project,
                  [&](const auto& attempt) {
                      project.edit();
                      attempt(build);
                  },
                  steps == Steps::nvcc ? 2999 : 11) > 20);
    }
    CHECK(baseline.is_restored());
}

TEST_CASE("any one file call of a warm start, of bundles and of trimming may fail") {
    const Baseline baseline;
    Project project;
    test::let_stamps_settle();
    project.program(project.new_compiler(), true).build();
    const std::string bundle = project.folder / "saved.jkb";
    CHECK(sweep(project, [&](const auto& attempt) {
              const jitkiln::Compiler compiler = project.new_compiler();
              attempt([&] {
                  project.program(compiler, true).build().save_bundle(bundle);
                  compiler.trim_cache();
                  return jitkiln::Binary::open_file(compiler, bundle);
              });
          }) > 50);
    CHECK(baseline.is_restored());
}

TEST_CASE("any one file call of storing tuning results may fail, and leaves the old or the new") {
    const Baseline baseline;
    const test::ToyCache cache;
    kiln::EffectiveSettings settings;
    settings.cache = cache.settings;
    kiln::Log log;
    const auto store = [&](std::uint32_t bucket) {
        kiln::ResultStore disk(settings, log, {});
        disk.lock([] { throw std::runtime_error("an earlier store has kept its lock"); });
        disk.load();
        disk.save({{}, {{"GPU", 13000, {bucket}}}});
    };
    const auto stored = [&] { return kiln::ResultStore(settings, log, {}).load().at(0).buckets; };
    int made = 0;
    for (int failing = 0; failing <= made; ++failing) {
        INFO("call " << failing);
        store(1);
        REQUIRE(stored() == std::vector{1U});
        made = 0;
        {
            const test::FileCalls calls([&, own = gettid()](auto, auto) {
                return gettid() == own && made++ == failing ? EIO : 0;
            });
            store(2);
        }
        REQUIRE((stored() == std::vector{1U} || stored() == std::vector{2U}));
    }
    CHECK(made > 10);
    CHECK(baseline.is_restored());
}

TEST_CASE("workers that are killed at random cost at most the build that they were running") {
    const Baseline baseline;
    const Steps steps = GENERATE(as<Steps>(), Steps::nvrtc, Steps::precompiled, Steps::nvcc);
    const test::Scratch temporary;
    int crashes = 0;
    int precompiles = 0;
    {
        Project project(steps);
        if (project.lacks_tools()) {
            return;
        }
        const test::ScopedVariable folder("TMPDIR", temporary.path());
        std::vector<int> started;
        jitkiln::Compiler compiler = project.new_compiler();
        compiler.set_log_callback(JITKILN_SEVERITY_DEBUG, [&](auto, std::string_view message) {
            precompiles += message.find("precompiles the") != std::string_view::npos ? 1 : 0;
            if (message.starts_with("started worker ")) {
                started.push_back(std::stoi(std::string(message.substr(message.rfind(' ')))));
            }
        });
        // Kills fall anywhere from a worker's start to a little after its step, however slow the
        // machine is.
        const auto begin = std::chrono::steady_clock::now();
        project.check(project.program(compiler).build());
        const auto span = (std::chrono::steady_clock::now() - begin) * 3 / 2;
        std::mt19937 random(1);
        for (int kills = 0; kills < kill_count() / (steps == Steps::nvrtc ? 1 : 5);) {
            project.edit();
            const jitkiln::Job job = project.program(compiler).start();
            std::this_thread::sleep_for(span * (random() % 1000) / 1000);
            job.ended(); // which delivers the log
            kills += kill_worker_or_tool(started.back(), random) ? 1 : 0;
            try {
                project.check(job.binary());
            } catch (const jitkiln::Error& error) {
                INFO(error.what());
                REQUIRE(error.status() == JITKILN_ERROR_CRASHED);
                ++crashes;
            }
            if (random() % 4 == 0) {
                project.check(project.program(compiler).build());
            }
        }
    }
    CHECK((steps == Steps::precompiled ? precompiles : crashes) > 0);
    CHECK(eventually([&] { return kiln::list_directory(temporary.path()).empty(); }));
    CHECK(baseline.is_restored());
}

TEST_CASE("cache writers that are killed at random leave hits or misses, and block nobody") {
    constexpr int keys = 8;
    constexpr std::size_t size = 100'000;
    const auto text_for = [](int key) { return std::string(size, static_cast<char>('a' + key)); };
    test::ToyCache cache;
    // Too small for all keys, so that the writers keep storing and sweeping.
    cache.settings.disk_limit = keys / 2 * size;
    const auto is_right = [&](int key) {
        return test::text_of(cache.obtain(test::giving(text_for(key)), std::to_string(key))) ==
                   text_for(key) &&
               cache.logged.find("damaged") == std::string::npos &&
               cache.logged.find("no sign of life") == std::string::npos;
    };
    std::mt19937 random(1);
    const test::SharedCount wrong;
    const auto start_writer = [&] {
        const test::SharedCount running;
        auto writer = std::make_unique<test::Child>([&] {
            for (running.add(); is_right(static_cast<int>(random() % keys));) {
            }
            wrong.add();
            return false;
        });
        REQUIRE(running.reaches(1));
        return writer;
    };
    std::array<std::unique_ptr<test::Child>, 2> writers{start_writer(), start_writer()};
    for (int kills = 0; kills < kill_count(); ++kills) {
        std::this_thread::sleep_for(1us * (random() % 3000));
        std::unique_ptr<test::Child>& victim = writers.at(random() % writers.size());
        victim.reset();
        REQUIRE(is_right(static_cast<int>(random() % keys)));
        victim = start_writer();
    }
    writers = {};
    CHECK(wrong.get() == 0);
    cache.disk().clear();
    CHECK(test::files_under(cache.settings.directory) == std::vector<std::string>{"jitkiln-usage"});
}
