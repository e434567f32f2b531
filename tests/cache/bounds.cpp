// Limits, and what is removed to keep within them.
#include "base/file.hpp"
#include "file_calls.hpp"
#include "toy_cache.hpp"

#include <unistd.h>

#include <list>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

Build of_size(std::size_t bytes) {
    return giving(std::string(bytes, 'x'));
}

std::uint64_t bytes_of_entries(const ToyCache& cache) {
    std::uint64_t bytes = 0;
    for (const std::string& file : files_under(cache.settings.directory)) {
        bytes += file.ends_with(".jkc") ? read(cache.settings.directory + "/" + file).size() : 0;
    }
    return bytes;
}

} // namespace

TEST_CASE("memory drops what was used longest ago") {
    ToyCache cache;
    cache.settings.directory = "";
    cache.settings.memory_limit = 35000;
    Session session(cache.settings);
    const auto ask = [&](const char* key) {
        return session.obtain(cache.query(key), of_size(10000)).source;
    };
    for (const char* key : {"a", "b", "c", "a", "d"}) {
        ask(key);
    }
    CHECK(session.memory.usage().entries == 3);
    CHECK(session.memory.usage().bytes <= 35000);
    CHECK(ask("a") == Source::memory);
    CHECK(ask("c") == Source::memory);
    CHECK(ask("b") == Source::built);
}

TEST_CASE("the disk drops what was used longest ago") {
    ToyCache cache;
    cache.settings.disk_limit = 38000;
    auto age = 10h;
    for (const char* key : {"a", "b", "c"}) {
        cache.obtain(of_size(10000), key);
        set_age(cache.entry_path(key), age--);
    }
    CHECK(cache.obtain(of_size(10000), "a").source == Source::disk);
    cache.obtain(of_size(10000), "d");
    CHECK_FALSE(is_file(cache.entry_path("b")));
    for (const char* key : {"a", "c", "d"}) {
        CHECK(is_file(cache.entry_path(key)));
    }
}

TEST_CASE("a result larger than the limits is returned, and pushes nothing out") {
    ToyCache cache;
    cache.settings.disk_limit = cache.settings.memory_limit = 5000;
    Session session(cache.settings);
    session.obtain(cache.query("small"), of_size(100));
    CHECK(text_of(session.obtain(cache.query("large"), of_size(6000))).size() == 6000);
    CHECK(session.memory.usage().entries == 1);
    CHECK(cache.disk().usage().entries == 1);
    CHECK(cache.obtain(of_size(100), "small").source == Source::disk);
}

TEST_CASE("the disk stays within its limit, and few stores walk it") {
    ToyCache cache;
    cache.settings.disk_limit = 400000;
    int walks = 0;
    for (int index = 0; index < 300; ++index) {
        const FileCalls calls([&](std::string_view call, std::string_view path) {
            walks += call == "list" && path == cache.settings.directory ? 1 : 0;
            return 0;
        });
        cache.obtain(of_size(3000), std::to_string(index));
    }
    CHECK(walks < 30);
    CHECK(bytes_of_entries(cache) <= 400000);
    CHECK(bytes_of_entries(cache) > 300000);
    CHECK(cache.disk().usage().bytes == bytes_of_entries(cache));
}

TEST_CASE("the limit holds after the usage file is deleted") {
    ToyCache cache;
    cache.settings.disk_limit = 50000;
    for (int index = 0; index < 12; ++index) {
        unlink((cache.settings.directory + "/jitkiln-usage").c_str());
        cache.obtain(of_size(10000), std::to_string(index));
        CHECK(bytes_of_entries(cache) <= 50000);
    }
}

TEST_CASE("processes that store at once keep near the limit") {
    ToyCache cache;
    cache.settings.disk_limit = 200000;
    std::list<Child> writers;
    for (int writer = 0; writer < 4; ++writer) {
        writers.emplace_back([&] {
            for (int index = 0; index < 50; ++index) {
                cache.obtain(of_size(4000), fmt::format("{} {}", writer, index));
            }
            return true;
        });
    }
    for (Child& writer : writers) {
        CHECK(writer.succeeded());
    }
    CHECK(bytes_of_entries(cache) < 220000);
}

TEST_CASE("trim removes old entries and abandoned drafts, but no draft that is being written") {
    ToyCache cache;
    cache.settings.directory = cache.home.path();
    cache.obtain(of_size(10000), "old");
    cache.obtain(of_size(10000), "new");
    set_age(cache.entry_path("old"), 1h);
    const std::string stem = "ab/ab" + std::string(30, '0');
    const std::string live = cache.home.write(stem + ".0000000000000001.draft", "");
    const std::string dead = cache.home.write(stem + ".0000000000000002.draft", "");
    set_age(dead, 1h);

    cache.settings.disk_limit = 15000;
    cache.disk().trim();
    CHECK_FALSE(is_file(cache.entry_path("old")));
    CHECK(is_file(cache.entry_path("new")));
    CHECK_FALSE(is_file(dead));
    CHECK(is_file(live));
}

TEST_CASE("clear and trim delete only jitkiln's own files") {
    const bool clears = GENERATE(false, true);
    ToyCache cache;
    cache.settings.directory = cache.home.path();
    cache.obtain(giving("one"));
    const std::string digits(30, '0');
    std::vector<std::string> foreign;
    for (const std::string& name :
         {std::string("notes.txt"), std::string("ab/thesis.jkc"), std::string("ab/x.lock"),
          "ab/ab" + digits, "ab/ab" + digits + ".jkc.bak", "ab/ab" + digits + ".my.draft",
          "ab/ab" + digits + ".", "ab/cd" + digits + ".jkc", "ab/ab" + digits + ".jkc/inner",
          "abc/ab" + digits + ".jkc", "ab" + digits + ".jkc"}) {
        foreign.push_back(cache.home.write(name, "precious"));
    }
    foreign.push_back(cache.sources.write("ef" + digits + ".jkc", "behind a link"));
    REQUIRE(symlink(cache.sources.path().c_str(), (cache.home / "ef").c_str()) == 0);
    for (const std::string& path : foreign) {
        set_age(path, 24h);
    }
    CHECK(cache.disk().usage().entries == 1);

    cache.settings.disk_limit = 1;
    clears ? cache.disk().clear() : cache.disk().trim();
    CHECK_FALSE(is_file(cache.entry_path()));
    for (const std::string& path : foreign) {
        CHECK(is_file(path));
    }
}

TEST_CASE("clear says so if an entry cannot be removed") {
    ToyCache cache;
    cache.obtain(giving("one"));
    const FileCalls calls([](std::string_view call, auto) { return call == "unlink" ? EROFS : 0; });
    CHECK_THROWS_WITH(cache.disk().clear(), has("cannot remove") && has(cache.entry_path()));
}
