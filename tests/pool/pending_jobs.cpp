// Thousands of jobs that wait for the pool, through the public interface.
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <jitkiln/jitkiln.hpp>

#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

using jitkiln::Compiler;
using jitkiln::Job;
using jitkiln::Program;

namespace {

struct Limited {
    Limited() {
        const rlimit four_gigabytes{4'000'000'000, 4'000'000'000};
        REQUIRE((KILN_TEST_SANITIZED || setrlimit(RLIMIT_AS, &four_gigabytes) == 0));
        REQUIRE(mkfifo((folder / "pipe.h").c_str(), 0600) == 0);
    }

    Compiler new_compiler(std::uint32_t workers) const {
        return Compiler().set_cache_directory(folder / "cache").set_worker_count(workers);
    }

    // NVRTC waits for ever at a named pipe that nobody writes to.
    std::string endless(int number) const {
        return "#if __has_include(\"" + folder / "pipe.h" + "\")\n#endif\n// " +
               std::to_string(number) + "\n";
    }

    test::Scratch folder;
};

Program program(const Compiler& compiler, const std::string& text) {
    return Program(compiler).add_source(text).add_target("compute_80");
}

std::string sized(int size) {
    return "__device__ char data[" + std::to_string(size) + "];";
}

std::size_t size_in(const Job& job) {
    return job.binary().target().symbol("data").size;
}

std::size_t threads() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

} // namespace

TEST_CASE_METHOD(Limited, "pending jobs take few threads, and hold up no job that need not wait",
                 "[threads]") {
    const bool are_alike = GENERATE(false, true);
    const Compiler compiler = new_compiler(2);
    program(compiler, sized(1)).build();
    std::vector<Job> jobs;
    jobs.reserve(2000);
    for (int index = 0; index < 2000; ++index) {
        jobs.push_back(program(compiler, endless(are_alike ? 0 : index)).start());
    }
    CHECK(size_in(program(compiler, sized(1)).start()) == 1);
    // Jobs that are alike share one worker, which leaves the other free.
    CHECK(size_in(program(are_alike ? compiler : new_compiler(1), sized(2)).start()) == 2);
    CHECK(threads() < 100 + 4 * std::thread::hardware_concurrency());
    CHECK(std::none_of(jobs.begin(), jobs.end(), [](const Job& job) { return job.ended(); }));
    jobs.clear();
    CHECK(size_in(program(compiler, sized(3)).start()) == 3);
}

TEST_CASE_METHOD(Limited, "jobs that are postponed give their own results, and repeat no compile",
                 "[threads]") {
    const bool caches = GENERATE(true, false);
    const Compiler compiler =
        new_compiler(2).set_cache_mode(caches ? JITKILN_CACHE_ON : JITKILN_CACHE_OFF);
    constexpr int texts = 12;
    const int count = caches ? 1000 : texts;
    std::vector<Job> jobs;
    jobs.reserve(count);
    for (int index = 0; index < count; ++index) {
        jobs.push_back(
            program(compiler, sized(index % texts + 1)).add_target("compute_90").start());
    }
    for (int index = 0; index < count; ++index) {
        REQUIRE(size_in(jobs[index]) == static_cast<std::size_t>(index % texts + 1));
    }
    CHECK(compiler.counters().compiles == std::uint64_t{2} * texts);
}

TEST_CASE_METHOD(Limited, "a job keeps its own limits beside a like one that has none",
                 "[threads]") {
    const Compiler compiler = new_compiler(2);
    const Job unlimited = program(compiler, endless(1)).start();
    while (compiler.counters().compiles == 0) {
        std::this_thread::yield();
    }
    CHECK_THROWS_WITH(program(compiler, endless(1)).set_memory_limit(1 << 20).start().binary(),
                      test::has("memory limit of 1048576"));
    CHECK_THROWS_WITH(program(compiler, endless(1)).set_time_limit(0.1).start().binary(),
                      test::has("time limit of 0.1"));
    CHECK_FALSE(unlimited.ended());
}
