// Which changes to files make a stored result unusable, and which do not.
#include "base/file.hpp"
#include "file_calls.hpp"
#include "toy_cache.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

// How often a hit opens the file called `name`.
int opens_of(const std::string& name, ToyCache& cache, const Build& build) {
    std::atomic<int> opens = 0;
    const FileCalls calls([&](std::string_view call, std::string_view path) {
        opens += call == "open" && file_name(path) == name ? 1 : 0;
        return 0;
    });
    REQUIRE(cache.obtain(build).source == Source::disk);
    return opens;
}

// A build that reads `count` headers in 20 folders, each after failing to find it in another tree.
Build many_headers(const ToyCache& cache, int count) {
    Built built;
    for (int index = 0; index < count; ++index) {
        const std::string name = fmt::format("lib/{}/{}.h", index % 20, index);
        cache.sources.write("second/" + name, "old");
        built.reads.absent.push_back("first/" + name);
        built.reads.files.push_back({"second/" + name, hash("old")});
    }
    return [built](const std::stop_token&) { return built; };
}

} // namespace

TEST_CASE("a result comes from memory in its own process, and from disk in the next") {
    ToyCache cache;
    cache.sources.write("a.h", "one");
    Session session(cache.settings);
    CHECK(session.obtain(cache.query(), cache.include("a.h")).source == Source::built);
    CHECK_THAT(session.logged(), has("the step missed: nothing is stored"));
    CHECK(session.obtain(cache.query(), giving("other")).source == Source::memory);
    const Answer later = cache.obtain(giving("other"));
    CHECK(later.source == Source::disk);
    CHECK(text_of(later) == "one");
    CHECK(text_of(cache.obtain(giving("other"), "another key")) == "other");
}

TEST_CASE("an edit rebuilds even if it keeps the size and the mtime") {
    const bool has_stamps = GENERATE(false, true);
    ToyCache cache;
    const std::string path = cache.sources.write("a.h", "one");
    if (has_stamps) {
        let_stamps_settle();
    }
    Session running(cache.settings);
    running.obtain(cache.query(), cache.include("a.h"));

    edit_in_disguise(path, "two");
    CHECK(text_of(cache.obtain(cache.include("a.h"))) == "two");
    CHECK_THAT(cache.logged, has("a.h' has changed"));
    edit_in_disguise(path, "six");
    CHECK(text_of(running.obtain(cache.query(), cache.include("a.h"))) == "six");
}

TEST_CASE("an edit through a mapping rebuilds, on disk and in tmpfs") {
    const bool is_in_tmpfs = GENERATE(false, true);
    const bool was_written_before = GENERATE(false, true);
    std::optional<ScopedVariable> temporary;
    if (is_in_tmpfs && access("/dev/shm", W_OK) == 0) {
        temporary.emplace("TMPDIR", "/dev/shm");
    }
    ToyCache cache;
    const Descriptor file(open(cache.sources.write("a.h", "1").c_str(), O_RDWR | O_CLOEXEC));
    void* const mapping = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    REQUIRE(mapping != MAP_FAILED);
    volatile char& digit = *static_cast<char*>(mapping);
    REQUIRE(digit == '1');
    if (was_written_before) {
        digit = '1';
    }
    for (const char next : {'2', '3'}) {
        let_stamps_settle();
        cache.obtain(cache.include("a.h"));
        digit = next;
        CHECK(text_of(cache.obtain(cache.include("a.h"))) == std::string(1, next));
    }
    munmap(mapping, 1);
}

TEST_CASE("a hit asks the file server about the user's headers, and not about the toolkit's") {
    ToyCache cache;
    const bool is_toolkits = GENERATE(false, true);
    cache.toolkit_folders.assign(is_toolkits ? 1 : 0, cache.sources.path());
    cache.sources.write("a.h", "one");
    let_stamps_settle();
    cache.obtain(cache.include("a.h"));
    bool has_asked = false;
    const FileCalls watch([&](std::string_view call, std::string_view path) {
        has_asked |= path.ends_with("a.h") && (call == "open" || call == "stat at the server");
        return 0;
    });
    CHECK(text_of(cache.obtain(giving("other"))) == "one");
    CHECK(has_asked == !is_toolkits);
}

TEST_CASE("a hit opens no header of the toolkit, not even in tmpfs") {
    if (access("/dev/shm", W_OK) != 0) {
        skip("there is no /dev/shm");
        return;
    }
    const ScopedVariable temporary("TMPDIR", "/dev/shm");
    ToyCache cache;
    cache.toolkit_folders = {cache.sources / "include"};
    cache.sources.write("include/a.h", "one");
    let_stamps_settle();
    cache.obtain(cache.include("a.h", cache.toolkit_folders));
    CHECK(opens_of("a.h", cache, giving("other")) == 0);
}

TEST_CASE("a header that has grown past the limit is a miss, and is not read") {
    ToyCache cache;
    const std::string path = cache.sources.write("a.h", "one");
    cache.obtain(cache.include("a.h"));
    REQUIRE(truncate(path.c_str(), off_t{1} << 30U) == 0);
    CHECK(text_of(cache.obtain(giving("rebuilt"))) == "rebuilt");
    CHECK_THAT(cache.logged, has("too large"));
}

TEST_CASE("a stamp vouches for a file only once the clock has moved on") {
    const FileTime now = 1'800'000'000s + 500ms;
    const auto changed_at = [](FileTime time) { return Stamp{1, 1, 1, time.count()}; };
    CHECK(changed_at(now - 1s).is_settled(now));
    CHECK_FALSE(changed_at(now - 10ms).is_settled(now));
    CHECK_FALSE(changed_at(now + 1h).is_settled(now));
    // File systems that count in whole seconds, and images in which all files have one date.
    CHECK_FALSE(changed_at(now - 1500ms).is_settled(now));
    CHECK(changed_at(now - 10500ms).is_settled(now));
    CHECK_FALSE(changed_at(1s).is_settled(now));
}

TEST_CASE("a touched header hits, and is read only once more") {
    ToyCache cache;
    cache.toolkit_folders = {cache.sources.path()}; // which get stamps in tmpfs and overlays too
    const std::string path = cache.sources.write("a.h", "one");
    let_stamps_settle();
    cache.obtain(cache.include("a.h"));
    CHECK(opens_of("a.h", cache, giving("other")) == 0);

    set_age(path, 1h);
    let_stamps_settle();
    CHECK(opens_of("a.h", cache, giving("other")) == 1);
    CHECK(opens_of("a.h", cache, giving("other")) == 0);
}

TEST_CASE("changes to files that were not looked for do not rebuild") {
    ToyCache cache;
    cache.sources.write("second/lib/a.h", "one");
    cache.sources.write("second/lib/b.h", "unread");
    cache.obtain(cache.include("lib/a.h", {"first", "second", "third"}));

    cache.sources.write("second/lib/b.h", "edited");
    cache.sources.write("first/lib/b.h", "new");
    cache.sources.write("third/lib/a.h", "is found too late to matter");
    cache.sources.write("first/lib/a.h/file", "a folder is not a header");
    CHECK(cache.obtain(giving("other")).source == Source::disk);
}

TEST_CASE("a new header that shadows an old one rebuilds") {
    const std::string existing = GENERATE("none", "first/x", "first/lib/x", "first/lib/deep/x");
    ToyCache cache;
    cache.sources.write(existing, "");
    cache.sources.write("second/lib/deep/a.h", "old");
    const Build build = cache.include("lib/deep/a.h", {"first", "second"});
    cache.obtain(build);

    cache.sources.write("first/lib/deep/a.h", "new");
    CHECK(text_of(cache.obtain(build)) == "new");
    CHECK_THAT(cache.logged, has("first/lib/deep/a.h' has appeared"));
}

TEST_CASE("a dangling link that comes to lead to a header rebuilds") {
    const bool links_folder = GENERATE(false, true);
    ToyCache cache;
    cache.sources.write("first/x", "");
    cache.sources.write("second/lib/a.h", "old");
    if (!links_folder) {
        cache.sources.write("first/lib/x", "");
    }
    REQUIRE(symlink((cache.home / (links_folder ? "far" : "far/a.h")).c_str(),
                    (cache.sources / (links_folder ? "first/lib" : "first/lib/a.h")).c_str()) == 0);
    const Build build = cache.include("lib/a.h", {"first", "second"});
    let_stamps_settle();
    CHECK(text_of(cache.obtain(build)) == "old");

    cache.home.write("far/a.h", "new");
    CHECK(text_of(cache.obtain(build)) == "new");
}

TEST_CASE("pointing a link at another version of a library rebuilds") {
    ToyCache cache;
    set_age(cache.sources.write("v1/a.h", "one"), 1h);
    set_age(cache.sources.write("v2/a.h", "two"), 1h);
    const std::string link = cache.sources / "current";
    REQUIRE(symlink("v1", link.c_str()) == 0);
    let_stamps_settle();
    cache.obtain(cache.include("a.h", {"current"}));

    REQUIRE(unlink(link.c_str()) == 0);
    REQUIRE(symlink("v2", link.c_str()) == 0);
    CHECK(text_of(cache.obtain(cache.include("a.h", {"current"}))) == "two");
}

TEST_CASE("a file that was only probed matters by its presence and not by its content") {
    ToyCache cache;
    const std::string path = cache.sources.write("a.h", "one");
    const Build probe = [&](const std::stop_token&) {
        Built built;
        (is_file(path) ? built.reads.present : built.reads.absent).emplace_back("a.h");
        return built;
    };
    cache.obtain(probe);
    cache.sources.write("a.h", "edited");
    CHECK(cache.obtain(probe).source == Source::disk);
    unlink(path.c_str());
    CHECK(cache.obtain(probe).source == Source::built);
}

TEST_CASE("a header that has become a pipe is a miss and not a hang") {
    ToyCache cache;
    const std::string path = cache.sources.write("a.h", "one");
    cache.obtain(cache.include("a.h"));
    unlink(path.c_str());
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    CHECK(text_of(cache.obtain(giving("rebuilt"))) == "rebuilt");
}

TEST_CASE("a result is not kept if its files changed during the build") {
    const std::string changed = GENERATE("second/a.h", "first/a.h");
    ToyCache cache;
    cache.sources.write("second/a.h", "one");
    const Build build = cache.include("a.h", {"first", "second"});
    cache.obtain([&](const std::stop_token& stop) {
        Built built = build(stop);
        cache.sources.write(changed, "two");
        let_stamps_settle();
        return built;
    });
    CHECK_THAT(cache.logged, has("is not cached") && has(changed));
    CHECK(text_of(cache.obtain(build)) == "two");
}

TEST_CASE("failures and uncacheable results are not kept") {
    ToyCache cache;
    Session session(cache.settings);
    const auto failing = [](const std::stop_token&) -> Built {
        fail(JITKILN_ERROR_COMPILE, "typo");
    };
    CHECK_THROWS_WITH(session.obtain(cache.query(), failing), "typo");
    session.obtain(cache.query(), [](const std::stop_token&) {
        Built built;
        built.reads.uncacheable = "it uses __TIME__";
        return built;
    });
    CHECK_THAT(session.logged(), has("is not cached: it uses __TIME__"));
    CHECK(files_under(cache.settings.directory).empty());
    CHECK(text_of(session.obtain(cache.query(), giving("fresh"))) == "fresh");
}

TEST_CASE("going back to one of the last four versions of a header hits") {
    ToyCache cache;
    const auto build_with = [&](const std::string& text) {
        cache.sources.write("a.h", text);
        const Answer answer = cache.obtain(cache.include("a.h"));
        CHECK(text_of(answer) == text);
        return answer.source;
    };
    for (const char* text : {"1", "2", "3", "4", "5"}) {
        CHECK(build_with(text) == Source::built);
    }
    for (const char* text : {"2", "3", "4", "5"}) {
        CHECK(build_with(text) == Source::disk);
    }
    CHECK(build_with("1") == Source::built);
}

TEST_CASE("relative paths are checked in the directory of whoever asks") {
    ToyCache cache;
    cache.sources.write("a.h", "one");
    cache.home.write("same/a.h", "one");
    cache.home.write("other/a.h", "two");
    let_stamps_settle();
    Session session(cache.settings);
    Query query = cache.query();
    session.obtain(query, cache.include("a.h"));

    query.directory = cache.home / "same";
    CHECK(text_of(session.obtain(query, giving("rebuilt"))) == "one");
    query.directory = cache.home / "other";
    CHECK(text_of(session.obtain(query, giving("rebuilt"))) == "rebuilt");
}

TEST_CASE("a replaced library rebuilds") {
    ToyCache cache;
    const std::string path = cache.sources.write("libnvrtc.so", "version 1");
    const Build build = [&](const std::stop_token&) {
        return Built{{}, {}, {{path, library_fingerprint(path).value_or(Digest{})}}};
    };
    cache.obtain(build);
    CHECK(cache.obtain(build).source == Source::disk);
    edit_in_disguise(path, "version 2");
    CHECK(cache.obtain(build).source == Source::built);
}

TEST_CASE("a hit tells what the build read") {
    ToyCache cache;
    cache.sources.write("c/lib/a.h", "one");
    cache.sources.write("b/lib/x", "");
    cache.obtain(cache.include("lib/a.h", {"/none", "a", "a/../z", "b", "c"}));
    Reads reads = reads_of(cache.obtain(giving("other")).variant->manifest);
    std::sort(reads.absent.begin(), reads.absent.end());
    CHECK(reads.absent ==
          std::vector<std::string>{"/none/lib/a.h", "a/../z/lib/a.h", "a/lib/a.h", "b/lib/a.h"});
    REQUIRE(reads.files.size() == 1);
    CHECK(reads.files[0].path == "c/lib/a.h");
    CHECK(reads.files[0].content == hash("one"));
}

TEST_CASE("a hit costs at most about one call for each header, and lists no folder") {
    constexpr int headers = 700;
    ToyCache cache;
    cache.toolkit_folders = {cache.sources.path()}; // which get stamps in tmpfs and overlays too
    const Build build = many_headers(cache, headers);
    let_stamps_settle();
    cache.obtain(build);

    std::atomic<int> count = 0;
    std::atomic<int> listings = 0;
    const FileCalls calls([&, caller = gettid()](std::string_view call, std::string_view) {
        count += gettid() == caller ? 1 : 0;
        listings += call == "list" ? 1 : 0;
        return 0;
    });
    CHECK(cache.obtain(build).source == Source::disk);
    CHECK(count > 0);
    CHECK(count < headers + headers / 10);
    CHECK(listings == 0);
}

TEST_CASE("an edit of any one of many headers is seen, also where the file system is slow",
          "[threads]") {
    const bool is_slow = GENERATE(false, true);
    ToyCache cache;
    const Build build = many_headers(cache, 400);
    let_stamps_settle();
    cache.obtain(build);

    const FileCalls calls([&](std::string_view call, std::string_view) {
        return is_slow && call == "stat" ? usleep(1) : 0;
    });
    CHECK(cache.obtain(build).source == Source::disk);
    for (int index = 0; index < 400; index += 57) {
        const std::string name = fmt::format("second/lib/{}/{}.h", index % 20, index);
        edit_in_disguise(cache.sources / name, "new");
        CHECK(cache.obtain(build).source == Source::built);
        CHECK_THAT(cache.logged, has(name + "' has changed"));
        edit_in_disguise(cache.sources / name, "old");
    }
}
