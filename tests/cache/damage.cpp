// Whatever happens to the cache folder, a build gives the right result.
#include "base/file.hpp"
#include "file_calls.hpp"
#include "toy_cache.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

std::string long_text() {
    return std::string(10000, 'x');
}

mode_t mode_of(const std::string& path) {
    struct stat status {};
    REQUIRE(stat(path.c_str(), &status) == 0);
    return status.st_mode & 0777U;
}

void overwrite(const ToyCache& cache, std::string_view bytes) {
    cache.home.write(cache.entry_path().substr(cache.home.path().size() + 1), bytes);
}

} // namespace

TEST_CASE("an entry that is cut short or has any byte changed is a miss, and is replaced") {
    ToyCache cache;
    cache.sources.write("second/a.h", "one");
    const Build build = cache.include("a.h", {"first", "second"});
    cache.obtain(build);
    const std::string whole = read(cache.entry_path());
    for (std::size_t at = 0; at < whole.size(); ++at) {
        std::string flipped = whole;
        flipped[at] ^= 0x10;
        for (const std::string& damaged : {whole.substr(0, at), flipped}) {
            overwrite(cache, damaged);
            REQUIRE(cache.obtain(build).source == Source::built);
            REQUIRE_THAT(cache.logged, has("the entry is damaged"));
        }
    }
    CHECK(text_of(cache.obtain(giving("other"))) == "one");
}

TEST_CASE("an entry under the name of another key is a miss") {
    ToyCache cache;
    cache.obtain(giving("one"));
    cache.obtain(giving("two"), "another key");
    overwrite(cache, read(cache.entry_path("another key")));
    CHECK(text_of(cache.obtain(giving("rebuilt"))) == "rebuilt");
}

TEST_CASE("something other than a file in the place of an entry is a miss") {
    const bool is_pipe = GENERATE(false, true);
    ToyCache cache;
    cache.obtain(giving("one"));
    const std::string path = cache.entry_path();
    unlink(path.c_str());
    REQUIRE((is_pipe ? mkfifo(path.c_str(), 0600) : mkdir(path.c_str(), 0700)) == 0);
    CHECK(text_of(cache.obtain(giving("rebuilt"))) == "rebuilt");
}

TEST_CASE("the failure of any one file call costs at most a rebuild") {
    const bool is_filled = GENERATE(false, true);
    int made = 0;
    for (int failing = 0; failing <= made; ++failing) {
        ToyCache cache;
        cache.sources.write("a.h", long_text());
        const Built built = cache.include("a.h", {"first", "."})({});
        const Build build = [&](const std::stop_token&) { return built; };
        if (is_filled) {
            cache.obtain(build);
        }
        {
            made = 0;
            const FileCalls calls([&](auto, auto) { return made++ == failing ? EIO : 0; });
            const Answer answer = cache.obtain(build);
            REQUIRE((answer.source == Source::built || text_of(answer) == long_text()));
        }
        REQUIRE(text_of(cache.obtain(build)) == long_text());
        REQUIRE(cache.obtain(build).source == Source::disk);
    }
    CHECK(made > 5);
}

TEST_CASE("a full disk is a miss that leaves no draft, and memory still works") {
    ToyCache cache;
    Session session(cache.settings);
    int writes = 0;
    const FileCalls calls(
        [&](std::string_view call, auto) { return call == "write" && ++writes > 1 ? ENOSPC : 0; });
    CHECK(text_of(session.obtain(cache.query(), giving(long_text()))) == long_text());
    CHECK_THAT(session.logged(), has("No space left"));
    CHECK(files_under(cache.settings.directory).empty());
    CHECK(session.obtain(cache.query(), giving("other")).source == Source::memory);
}

TEST_CASE("a limit on the size of files does not kill the host") {
    ToyCache cache;
    Child limited([&] {
        const rlimit limit{1000, 1000};
        return setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
               text_of(cache.obtain(giving(long_text()))) == long_text();
    });
    CHECK(limited.succeeded());
}

TEST_CASE("a folder on a read-only file system gives its hits, and its misses are built") {
    ToyCache cache;
    cache.obtain(giving("one"));
    const FileCalls calls([](std::string_view call, auto) {
        return call == "create" || call == "mkdir" ? EROFS : 0;
    });
    CHECK(text_of(cache.obtain(giving("other"))) == "one");
    CHECK(text_of(cache.obtain(giving("two"), "another key")) == "two");
    CHECK_THAT(cache.logged, has("Read-only file system"));
}

TEST_CASE("a cache folder that cannot be made is a miss") {
    ToyCache cache;
    cache.settings.directory = cache.home.write("file", "") + "/cache";
    CHECK(text_of(cache.obtain(giving("one"))) == "one");
    CHECK_THAT(cache.logged, has("Not a directory"));
}

TEST_CASE("a writer that is killed at any point leaves a hit or a miss, and nothing for ever") {
    for (int fatal = 0;; ++fatal) {
        ToyCache cache;
        Child writer([&] {
            int made = 0;
            const FileCalls calls([&](auto, auto) { return made++ == fatal ? raise(SIGKILL) : 0; });
            return cache.obtain(giving(long_text())).source == Source::built;
        });
        if (writer.succeeded()) {
            CHECK(fatal > 10);
            return;
        }
        REQUIRE(fatal < 100);
        REQUIRE(text_of(cache.obtain(giving(long_text()))) == long_text());
        REQUIRE_THAT(cache.logged, !has("damaged") && !has("waits"));
        REQUIRE(cache.obtain(giving("other")).source == Source::disk);
        cache.disk().clear();
        for (const std::string& file : files_under(cache.settings.directory)) {
            REQUIRE(file == "jitkiln-usage");
        }
    }
}

TEST_CASE("the builder uses its own bytes, and does not read them back") {
    ToyCache cache;
    const FileCalls calls([](std::string_view call, auto) { return call == "read" ? ESTALE : 0; });
    CHECK(text_of(cache.obtain(giving("one"))) == "one");
    CHECK(is_file(cache.entry_path()));
}

TEST_CASE("read-only mode writes nothing at all") {
    ToyCache cache;
    const std::string header = cache.sources.write("a.h", "one");
    cache.settings.read_only = true;
    cache.obtain(cache.include("a.h"));
    CHECK(snapshot(cache.home.path()).empty());

    cache.settings.read_only = false;
    cache.obtain(cache.include("a.h"));
    set_age(cache.entry_path(), 24h);
    set_age(header, 1h);
    let_stamps_settle();
    const std::string before = snapshot(cache.home.path());
    cache.settings.read_only = true;
    CHECK(cache.obtain(giving("other")).source == Source::disk);
    CHECK(cache.obtain(giving("two"), "another key").source == Source::built);
    CHECK(snapshot(cache.home.path()) == before);
}

TEST_CASE("the cache is private to the user, whatever the umask") {
    ToyCache cache;
    const mode_t before = umask(0);
    cache.obtain(giving("one"));
    umask(before);
    CHECK(mode_of(cache.settings.directory) == 0700);
    CHECK(mode_of(parent_path(cache.entry_path())) == 0700);
    CHECK(mode_of(cache.entry_path()) == 0600);
}

TEST_CASE("a folder that others can write to is neither read nor written") {
    ToyCache cache;
    cache.obtain(giving("planted"));
    REQUIRE(chmod(cache.settings.directory.c_str(), 0777) == 0);
    const std::string before = snapshot(cache.home.path());
    CHECK(text_of(cache.obtain(giving("own"))) == "own");
    CHECK_THAT(cache.logged, has("is not trusted, since others can write to it"));
    CHECK(snapshot(cache.home.path()) == before);
}

TEST_CASE("an entry that others can write to is not used") {
    ToyCache cache;
    cache.obtain(giving("planted"));
    REQUIRE(chmod(cache.entry_path().c_str(), 0660) == 0);
    CHECK(text_of(cache.obtain(giving("own"))) == "own");
}

TEST_CASE("a folder or an entry of another user is not used") {
    const bool whole_folder = GENERATE(false, true);
    ToyCache cache;
    cache.obtain(giving("planted"));
    if (chown((whole_folder ? cache.settings.directory : cache.entry_path()).c_str(), 54321, -1) !=
        0) {
        skip("only root can give a file away");
        return;
    }
    CHECK(text_of(cache.obtain(giving("own"))) == "own");
    CHECK_THAT(cache.logged, has("is not trusted"));
}
