#include "base/once_per_key.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

#include <sys/wait.h>

using namespace kiln;

namespace {

auto giving(int value) {
    return [value](const std::stop_token&) { return value; };
}

// A thread that is in the middle of making the value 1 for the key 0, until it is let go.
class SlowMaker {
public:
    explicit SlowMaker(OncePerKey<int, int>& map) {
        result_ = std::async(std::launch::async, [this, &map] {
            return map.get(0, {}, [this](const std::stop_token&) {
                begun_.set_value();
                released_.wait();
                return 1;
            });
        });
        has_begun_.wait();
    }

    int finish() {
        release_.set_value();
        return result_.get();
    }

private:
    std::promise<void> begun_;
    std::promise<void> release_;
    std::future<void> has_begun_ = begun_.get_future();
    std::future<void> released_ = release_.get_future();
    std::future<int> result_;
};

} // namespace

TEST_CASE("threads that ask for one key make its value once, and all get that one") {
    OncePerKey<int, int> map;
    std::atomic<int> made = 0;
    std::vector<const int*> values(16);
    test::in_threads(16, [&](int thread) {
        values[thread] = &map.get(0, {}, [&](const std::stop_token&) { return ++made; });
    });
    CHECK(made == 1);
    CHECK(values == std::vector(16, map.find(0)));
    CHECK(map.find(1) == nullptr);
}

TEST_CASE("a failure to make a value is not remembered") {
    OncePerKey<int, int> map;
    const auto failing = [](const std::stop_token&) -> int { fail(JITKILN_ERROR_IO, "no"); };
    CHECK_THROWS_WITH(map.get(0, {}, failing), "no");
    CHECK(map.get(0, {}, giving(2)) == 2);
    CHECK(map.get(0, {}, failing) == 2);
}

TEST_CASE("a wait for a value can be cancelled or run out, and holds up no other key") {
    OncePerKey<int, int> map;
    SlowMaker maker(map);
    CHECK(map.get(5, {}, giving(5)) == 5);
    std::stop_source stop;
    CHECK_THROWS_WITH(map.share(0, stop.get_token(), Clock::time_point::max(), giving(2),
                                [&] { stop.request_stop(); }),
                      test::has("cancelled"));
    CHECK_FALSE(map.share(0, {}, deadline_after(0.01), giving(2), [] {}));
    CHECK(maker.finish() == 1);
}

TEST_CASE("a forked child does not wait for a value that its parent is making") {
    OncePerKey<int, int> map;
    SlowMaker maker(map);
    const pid_t child = fork();
    if (child == 0) {
        _exit(map.get(0, {}, giving(7)));
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WEXITSTATUS(status) == 7);
    CHECK(maker.finish() == 1);
}
