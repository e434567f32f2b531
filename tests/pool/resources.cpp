#include "pool/resources.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <sched.h>

#include <future>

namespace {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;
constexpr kiln::Resources machine{64, 512 * gibibyte};

} // namespace

TEST_CASE("the tightest limits of version 2 control groups count, also those above ours") {
    const test::Scratch root;
    root.write("proc/self/cgroup", "0::/jobs/42\n");
    root.write("proc/self/mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                                      "30 22 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
    root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    root.write("sys/fs/cgroup/jobs/memory.max", "max\n");
    root.write("sys/fs/cgroup/jobs/42/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/jobs/42/memory.max", "8589934592\n");
    const kiln::Resources limited = apply_cgroup_limits(machine, root.path());
    CHECK(limited.cores == 3);
    CHECK(limited.memory == 8 * gibibyte);
}

TEST_CASE("version 1 control groups count, also where a container sees only its own") {
    const test::Scratch root;
    root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/ab\n3:memory:/user/7\n");
    root.write("proc/self/mountinfo",
               "31 25 0:27 /docker/ab /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
               "32 25 0:28 / /sys/fs/cgroup/memory ro master:9 - cgroup cgroup rw,memory\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    root.write("sys/fs/cgroup/memory/user/7/memory.limit_in_bytes", "2147483648\n");
    const kiln::Resources limited = apply_cgroup_limits(machine, root.path());
    CHECK(limited.cores == 4);
    CHECK(limited.memory == 2 * gibibyte);

    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(apply_cgroup_limits(machine, root.path()).cores == 64);
}

TEST_CASE("a process that is bound to one core counts one") {
    auto cores = std::async(std::launch::async, [] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
        return kiln::available_resources().cores;
    });
    CHECK(cores.get() == 1);
}

TEST_CASE("there is a worker for each core, as far as the memory goes") {
    CHECK(kiln::worker_count_for({16, 128 * gibibyte}) == 16);
    CHECK(kiln::worker_count_for({16, 3 * gibibyte}) == 4);
    CHECK(kiln::worker_count_for({16, gibibyte / 4}) == 1);
}
