// The main function of every test program. It ends with a line of counts that scripts/test sums,
// and exits with Meson's status for a skip if no case ran.
#define CATCH_CONFIG_RUNNER
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include "catch.hpp"
#include "scratch.hpp"

#if KILN_CATCH_VERSION == 3
#include <catch2/catch_session.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

#include <cstdio>
#include <cstdlib>

namespace {

int passed = 0;
int failed = 0;
int skipped = 0;
bool skipping = false;

struct Counter : Listener {
    using Listener::Listener;

    void testCaseEnded(const Catch::TestCaseStats& stats) override {
        ++(stats.totals.assertions.failed > 0 ? failed : skipping ? skipped : passed);
        skipping = false;
    }
};

} // namespace

CATCH_REGISTER_LISTENER(Counter)

void test::skip(const std::string& reason) {
    skipping = true;
    std::printf("skipped: %s\n", reason.c_str());
}

int main(int argc, char** argv) try {
    // Tests never touch the user's cache, and start from an empty one.
    const test::Scratch cache;
    setenv("JITKILN_CACHE_DIR", cache.path().c_str(), 1);
    const int status = Catch::Session().run(argc, argv);
    std::printf("cases: %d passed, %d failed, %d skipped\n", passed, failed, skipped);
    if (status != 0) {
        return 1;
    }
    return passed == 0 && skipped > 0 ? 77 : 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
