// Many threads and processes that ask at once.
#include "base/text.hpp"
#include "file_calls.hpp"
#include "toy_cache.hpp"

#include <unistd.h>

#include <csignal>
#include <future>
#include <list>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

// Someone with a compiler of their own, who asks from a thread or a process.
class Asker {
public:
    using Body = std::function<bool(Session&)>;

    /// `waiting` counts the asker once it waits for another.
    Asker(bool is_process, const CacheSettings& settings, const SharedCount& waiting, Body body) {
        const auto run = [settings, &waiting, body = std::move(body)] {
            Session session(settings);
            auto done = std::async(std::launch::async, body, std::ref(session));
            while (done.wait_for(1ms) != std::future_status::ready) {
                if (contains(session.logged(), "waits for")) {
                    waiting.add();
                    break;
                }
            }
            return done.get();
        };
        if (is_process) {
            process_.emplace(run);
        } else {
            thread_ = std::async(std::launch::async, run);
        }
    }

    bool succeeded() { return process_ ? process_->succeeded() : thread_.get(); }

private:
    std::optional<Child> process_;
    std::future<bool> thread_;
};

// Askers of one key. The first holds its build open until it is let go.
struct Crowd {
    explicit Crowd(bool of_processes) : are_processes(of_processes) {
        cache.settings.stall_time = 5min;
    }
    ~Crowd() { let_go.add(); }

    Asker& add(Asker::Body body) {
        return askers.emplace_back(are_processes, cache.settings, waiting, std::move(body));
    }

    Build held(Build then) {
        return [this, then = std::move(then)](const std::stop_token& stop) {
            builds.add();
            eventually([&] {
                if (stop.stop_requested()) {
                    fail(JITKILN_ERROR_CANCELLED, "stopped");
                }
                return let_go.get() > 0;
            });
            return then(stop);
        };
    }

    /// Asks with `query`, and succeeds on getting `expected` as the result or the error.
    Asker& ask(const Query& query, const Build& build, const std::string& expected) {
        return add([=](Session& session) {
            try {
                return text_of(session.obtain(query, build)) == expected;
            } catch (const Error& error) {
                return error.message == expected;
            }
        });
    }

    bool all_succeeded() {
        bool all = true;
        for (Asker& asker : askers) {
            all = asker.succeeded() && all;
        }
        return all;
    }

    bool are_processes;
    ToyCache cache;
    SharedCount builds;
    SharedCount waiting;
    SharedCount let_go;
    std::list<Asker> askers;
};

Query cancellable(Query query, const std::stop_source& cancel) {
    query.stop = cancel.get_token();
    return query;
}

} // namespace

TEST_CASE("sixteen threads or processes that ask for one key build it once", "[threads]") {
    Crowd crowd(GENERATE(false, true));
    for (int index = 0; index < 16; ++index) {
        crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    }
    REQUIRE(crowd.waiting.reaches(15));
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
    CHECK(crowd.builds.get() == 1);
    CHECK(files_under(crowd.cache.settings.directory).size() == 2); // the entry and the usage
}

TEST_CASE("threads share a result that neither store can keep", "[threads]") {
    Crowd crowd(false);
    crowd.cache.settings.memory_limit = crowd.cache.settings.disk_limit = 1;
    for (int index = 0; index < 4; ++index) {
        crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    }
    REQUIRE(crowd.waiting.reaches(3));
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
    CHECK(crowd.builds.get() == 1);
}

TEST_CASE("different keys never wait for each other", "[threads]") {
    Crowd crowd(GENERATE(false, true));
    // Keys that share a folder are the likeliest to collide.
    for (int candidate = 0; crowd.askers.size() < 4; ++candidate) {
        if (const Query query = crowd.cache.query(std::to_string(candidate));
            query.key.hex().starts_with("00")) {
            crowd.ask(query, crowd.held(giving("one")), "one");
        }
    }
    CHECK(crowd.builds.reaches(4));
    CHECK(crowd.waiting.get() == 0);
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
}

TEST_CASE("after a failed or uncacheable build, those who waited build side by side", "[threads]") {
    Crowd crowd(GENERATE(false, true));
    const bool fails = GENERATE(false, true);
    const Build first = [fails](const std::stop_token&) {
        if (fails) {
            fail(JITKILN_ERROR_TIMEOUT, "too slow");
        }
        return Built{{}, {{}, {}, {}, "it uses __TIME__"}, {}};
    };
    crowd.ask(crowd.cache.query(), crowd.held(first), fails ? "too slow" : "(not kept)");
    REQUIRE(crowd.builds.reaches(1));
    const Build together = [&](const std::stop_token& stop) {
        crowd.builds.add();
        return giving(crowd.builds.reaches(5) ? "own" : "alone")(stop);
    };
    for (int index = 0; index < 4; ++index) {
        crowd.ask(crowd.cache.query(), together, "own");
    }
    REQUIRE(crowd.waiting.reaches(4));
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
}

TEST_CASE("a waiter does not take a result that is stale for its own request") {
    Crowd crowd(GENERATE(false, true));
    crowd.cache.sources.write("a.h", "one");
    crowd.cache.home.write("a.h", "two");
    crowd.ask(crowd.cache.query(), crowd.held(crowd.cache.include("a.h")), "one");
    REQUIRE(crowd.builds.reaches(1));
    Query elsewhere = crowd.cache.query();
    elsewhere.directory = crowd.cache.home.path();
    crowd.ask(elsewhere, giving("two"), "two");
    REQUIRE(crowd.waiting.reaches(1));
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
}

TEST_CASE("a waiter that runs out of patience builds for itself") {
    Crowd crowd(GENERATE(false, true));
    Asker& slow = crowd.ask(crowd.cache.query(), crowd.held(giving("slow")), "slow");
    REQUIRE(crowd.builds.reaches(1));
    Query hurried = crowd.cache.query();
    hurried.patience = 0.02;
    CHECK(crowd.ask(hurried, giving("own"), "own").succeeded());
    crowd.let_go.add();
    CHECK(slow.succeeded());
}

TEST_CASE("a build is not held to the limits of another by waiting for it", "[threads]") {
    Crowd crowd(GENERATE(false, true));
    Asker& unlimited = crowd.ask(crowd.cache.query(), crowd.held(giving("slow")), "slow");
    REQUIRE(crowd.builds.reaches(1));
    Query limited = crowd.cache.query();
    limited.terms = "little memory";
    CHECK(crowd.ask(limited, giving("own"), "own").succeeded());
    CHECK(crowd.waiting.get() == 0);
    crowd.let_go.add();
    CHECK(unlimited.succeeded());
}

TEST_CASE("cancelling a waiter leaves the build that it waited for", "[threads]") {
    std::stop_source cancel;
    Crowd crowd(GENERATE(false, true));
    Asker& first = crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    REQUIRE(crowd.builds.reaches(1));
    crowd.are_processes = false;
    Asker& waiter = crowd.ask(cancellable(crowd.cache.query(), cancel), giving("own"),
                              "the build was cancelled");
    REQUIRE(crowd.waiting.reaches(1));
    cancel.request_stop();
    CHECK(waiter.succeeded());
    crowd.let_go.add();
    CHECK(first.succeeded());
}

TEST_CASE("a cancelled build goes on while another thread waits for it, and no longer",
          "[threads]") {
    const bool waiter_leaves = GENERATE(false, true);
    std::stop_source first;
    std::stop_source second;
    Crowd crowd(false);
    crowd.ask(cancellable(crowd.cache.query(), first), crowd.held(giving("one")),
              waiter_leaves ? "stopped" : "one");
    REQUIRE(crowd.builds.reaches(1));
    crowd.ask(cancellable(crowd.cache.query(), second), giving("own"),
              waiter_leaves ? "the build was cancelled" : "one");
    REQUIRE(crowd.waiting.reaches(1));
    first.request_stop();
    if (waiter_leaves) {
        second.request_stop();
    } else {
        crowd.let_go.add();
    }
    CHECK(crowd.all_succeeded());
}

TEST_CASE("when a build is cancelled, one of those who waited takes over", "[threads]") {
    Crowd crowd(GENERATE(false, true));
    const Build cancelled = [](const std::stop_token&) -> Built {
        fail(JITKILN_ERROR_CANCELLED, "stopped");
    };
    crowd.ask(crowd.cache.query(), crowd.held(cancelled), "stopped");
    REQUIRE(crowd.builds.reaches(1));
    for (int index = 0; index < 4; ++index) {
        crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    }
    REQUIRE(crowd.waiting.reaches(4));
    crowd.let_go.add();
    CHECK(crowd.all_succeeded());
    CHECK(crowd.builds.get() == 2);
}

TEST_CASE("a cancelled build that nobody waited for leaves no file") {
    ToyCache cache;
    const Build cancelled = [](const std::stop_token&) -> Built {
        fail(JITKILN_ERROR_CANCELLED, "stopped");
    };
    CHECK_THROWS_WITH(cache.obtain(cancelled), "stopped");
    CHECK(files_under(cache.settings.directory).empty());
}

TEST_CASE("when a holder dies, one waiter takes over, though the holder's child lives on") {
    Crowd crowd(true);
    const SharedCount test_ended;
    const SharedCount die;
    Child holder([&] {
        crowd.cache.obtain([&](const std::stop_token&) -> Built {
            if (fork() == 0) {
                _exit(test_ended.reaches(1) ? 0 : 1);
            }
            crowd.builds.add();
            _exit(die.reaches(1) ? raise(SIGKILL) : 1);
        });
        return true;
    });
    REQUIRE(crowd.builds.reaches(1));
    crowd.let_go.add();
    for (int index = 0; index < 4; ++index) {
        crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    }
    REQUIRE(crowd.waiting.reaches(4));
    die.add();
    CHECK(crowd.all_succeeded());
    CHECK(crowd.builds.get() == 2);
    test_ended.add();
}

TEST_CASE("a stopped holder is passed over") {
    ToyCache cache;
    const SharedCount builds;
    const Child holder([&] {
        cache.obtain([&](const std::stop_token&) -> Built {
            builds.add();
            _exit(raise(SIGSTOP));
        });
        return true;
    });
    REQUIRE(builds.reaches(1));
    cache.settings.stall_time = 50ms;
    CHECK(text_of(cache.obtain(giving("own"))) == "own");
    CHECK_THAT(cache.logged, has("gives no sign of life"));
}

TEST_CASE("a holder shows that it is alive while it builds") {
    ToyCache cache;
    cache.settings.stall_time = 10ms;
    const Answer answer = cache.obtain([&](const std::stop_token& stop) {
        const std::string before = snapshot(cache.settings.directory);
        const bool beats = eventually([&] { return snapshot(cache.settings.directory) != before; });
        return giving(beats ? "alive" : "silent")(stop);
    });
    CHECK(text_of(answer) == "alive");
}

TEST_CASE("a file system without locks still caches") {
    const int code = GENERATE(ENOLCK, ENOSYS, EOPNOTSUPP);
    ToyCache cache;
    const FileCalls calls([&](std::string_view call, auto) { return call == "lock" ? code : 0; });
    CHECK(cache.obtain(giving("one")).source == Source::built);
    CHECK(cache.obtain(giving("one")).source == Source::disk);
    CHECK(files_under(cache.settings.directory).size() == 2);
}

TEST_CASE("a child forked during a build waits for its parent's result, not for a lost thread") {
    Crowd crowd(false);
    crowd.ask(crowd.cache.query(), crowd.held(giving("one")), "one");
    REQUIRE(crowd.builds.reaches(1));
    Child child([&] {
        const FileCalls calls([&](std::string_view call, auto) {
            if (call == "lock") {
                crowd.let_go.add();
            }
            return 0;
        });
        return text_of(crowd.cache.obtain(giving("own"))) == "one";
    });
    CHECK(child.succeeded());
    CHECK(crowd.all_succeeded());
}
