#include "base/executor.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "support/catch.hpp"

#include <atomic>
#include <future>
#include <memory>

using namespace kiln;

namespace {

// More than the executor has threads.
constexpr int many_tasks = 1500;

std::future<void> start_task(std::function<void()> body) {
    const auto done = std::make_shared<std::promise<void>>();
    std::future<void> future = done->get_future();
    run_in_background([done, body = std::move(body)] {
        body();
        done->set_value();
    });
    return future;
}

} // namespace

TEST_CASE("parallel_for runs each index once, also within itself, and throws the first failure") {
    std::vector<std::atomic<int>> runs(10000);
    parallel_for(100, 64, [&](std::size_t outer) {
        parallel_for(100, 64, [&](std::size_t inner) { ++runs[outer * 100 + inner]; });
    });
    CHECK(std::all_of(runs.begin(), runs.end(), [](const auto& count) { return count == 1; }));
    const auto fail_from_three = [](std::size_t index) {
        if (index >= 3) {
            fail(JITKILN_ERROR_IO, "{}", index);
        }
    };
    CHECK_THROWS_WITH(parallel_for(50, 8, fail_from_three), "3");
}

TEST_CASE("parallel_for runs side by side") {
    std::array<std::promise<void>, 3> begun;
    const std::array waits{begun[0].get_future(), begun[1].get_future(), begun[2].get_future()};
    std::atomic<int> met = 0;
    parallel_for(3, 3, [&](std::size_t index) {
        begun.at(index).set_value();
        const auto status = waits.at((index + 1) % 3).wait_for(std::chrono::minutes(1));
        met += status == std::future_status::ready ? 1 : 0;
    });
    CHECK(met == 3);
}

TEST_CASE("tasks in line for a slow thing leave threads to others, and all get their turn") {
    std::promise<void> open;
    const std::shared_future<void> opened = open.get_future();
    std::atomic<int> inside = 0;
    std::atomic<int> finished = 0;
    std::vector<std::future<void>> tasks(many_tasks);
    for (std::future<void>& task : tasks) {
        task = start_task([&] {
            take_place_in_line(&open, 2);
            commit_to_task();
            ++inside;
            opened.wait();
            take_place_in_line(&inside, 1); // too late to be postponed
            ++finished;
        });
    }
    start_task([] {}).get();
    CHECK(inside <= 2);
    open.set_value();
    for (std::future<void>& task : tasks) {
        task.get();
    }
    CHECK(inside == many_tasks);
    CHECK(finished == many_tasks);
}

TEST_CASE("a task leaves the log's messages for a thread of the user's to deliver") {
    Log log;
    int calls = 0;
    log.set_callback(
        JITKILN_SEVERITY_DEBUG,
        [](void* count, jitkiln_severity, const char*) { ++*static_cast<int*>(count); }, &calls);
    start_task([&] {
        log.write(JITKILN_SEVERITY_NOTE, "from a task");
        log.deliver();
    }).get();
    CHECK(calls == 0);
    log.deliver();
    CHECK(calls == 1);
}
