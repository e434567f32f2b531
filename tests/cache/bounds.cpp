// Limits, and what is removed to keep within them.
#include "base/file.hpp"
#include "file_calls.hpp"
#include "site.hpp"

#include <unistd.h>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

Build of_size(std::size_t bytes) {
    return giving(std::string(bytes, 'x'));
}

std::uint64_t bytes_of_entries(const Site& site) {
    std::uint64_t bytes = 0;
    for (const std::string& file : files_under(site.settings.directory)) {
        bytes += file.ends_with(".jkc") ? read(site.settings.directory + "/" + file).size() : 0;
    }
    return bytes;
}

} // namespace

TEST_CASE("memory drops what was used longest ago") {
    Site site;
    site.settings.directory = "";
    site.settings.memory_limit = 35000;
    Session session(site.settings);
    const auto ask = [&](const char* key) {
        return session.obtain(site.query(key), of_size(10000)).source;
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
    Site site;
    site.settings.disk_limit = 38000;
    auto age = 10h;
    for (const char* key : {"a", "b", "c"}) {
        site.obtain(of_size(10000), key);
        set_age(site.entry_path(key), age--);
    }
    CHECK(site.obtain(of_size(10000), "a").source == Source::disk);
    site.obtain(of_size(10000), "d");
    CHECK_FALSE(is_file(site.entry_path("b")));
    for (const char* key : {"a", "c", "d"}) {
        CHECK(is_file(site.entry_path(key)));
    }
}

TEST_CASE("a result larger than the limits is returned, and pushes nothing out") {
    Site site;
    site.settings.disk_limit = site.settings.memory_limit = 5000;
    Session session(site.settings);
    session.obtain(site.query("small"), of_size(100));
    CHECK(text_of(session.obtain(site.query("large"), of_size(6000))).size() == 6000);
    CHECK(session.memory.usage().entries == 1);
    CHECK(site.disk().usage().entries == 1);
    CHECK(site.obtain(of_size(100), "small").source == Source::disk);
}

TEST_CASE("the disk stays within its limit, and few stores walk it") {
    Site site;
    site.settings.disk_limit = 400000;
    int walks = 0;
    for (int index = 0; index < 300; ++index) {
        const FileCalls calls([&](std::string_view call, std::string_view path) {
            walks += call == "list" && path == site.settings.directory ? 1 : 0;
            return 0;
        });
        site.obtain(of_size(3000), std::to_string(index));
    }
    CHECK(walks < 30);
    CHECK(bytes_of_entries(site) <= 400000);
    CHECK(bytes_of_entries(site) > 300000);
    CHECK(site.disk().usage().bytes == bytes_of_entries(site));
}

TEST_CASE("the limit holds after the usage file is deleted") {
    Site site;
    site.settings.disk_limit = 50000;
    for (int index = 0; index < 12; ++index) {
        unlink((site.settings.directory + "/jitkiln-usage").c_str());
        site.obtain(of_size(10000), std::to_string(index));
        CHECK(bytes_of_entries(site) <= 50000);
    }
}

TEST_CASE("processes that store at once keep near the limit") {
    Site site;
    site.settings.disk_limit = 200000;
    std::list<Child> writers;
    for (int writer = 0; writer < 4; ++writer) {
        writers.emplace_back([&] {
            for (int index = 0; index < 50; ++index) {
                site.obtain(of_size(4000), fmt::format("{} {}", writer, index));
            }
            return true;
        });
    }
    for (Child& writer : writers) {
        CHECK(writer.succeeded());
    }
    CHECK(bytes_of_entries(site) < 220000);
}

TEST_CASE("trim removes old entries and abandoned drafts, but no draft that is being written") {
    Site site;
    site.settings.directory = site.home.path();
    site.obtain(of_size(10000), "old");
    site.obtain(of_size(10000), "new");
    set_age(site.entry_path("old"), 1h);
    const std::string stem = "ab/ab" + std::string(30, '0');
    const std::string live = site.home.write(stem + ".0000000000000001.draft", "");
    const std::string dead = site.home.write(stem + ".0000000000000002.draft", "");
    set_age(dead, 1h);

    site.settings.disk_limit = 15000;
    site.disk().trim();
    CHECK_FALSE(is_file(site.entry_path("old")));
    CHECK(is_file(site.entry_path("new")));
    CHECK_FALSE(is_file(dead));
    CHECK(is_file(live));
}

TEST_CASE("clear and trim delete only jitkiln's own files") {
    const bool clears = GENERATE(false, true);
    Site site;
    site.settings.directory = site.home.path();
    site.obtain(giving("one"));
    const std::string digits(30, '0');
    std::vector<std::string> foreign;
    for (const std::string& name :
         {std::string("notes.txt"), std::string("ab/thesis.jkc"), std::string("ab/x.lock"),
          "ab/ab" + digits, "ab/ab" + digits + ".jkc.bak", "ab/ab" + digits + ".my.draft",
          "ab/ab" + digits + ".", "ab/cd" + digits + ".jkc", "ab/ab" + digits + ".jkc/inner",
          "abc/ab" + digits + ".jkc", "ab" + digits + ".jkc"}) {
        foreign.push_back(site.home.write(name, "precious"));
    }
    foreign.push_back(site.sources.write("ef" + digits + ".jkc", "behind a link"));
    REQUIRE(symlink(site.sources.path().c_str(), (site.home / "ef").c_str()) == 0);
    for (const std::string& path : foreign) {
        set_age(path, 24h);
    }
    CHECK(site.disk().usage().entries == 1);

    site.settings.disk_limit = 1;
    clears ? site.disk().clear() : site.disk().trim();
    CHECK_FALSE(is_file(site.entry_path()));
    for (const std::string& path : foreign) {
        CHECK(is_file(path));
    }
}

TEST_CASE("clear says so if an entry cannot be removed") {
    Site site;
    site.obtain(giving("one"));
    const FileCalls calls([](std::string_view call, auto) { return call == "unlink" ? EROFS : 0; });
    CHECK_THROWS_WITH(site.disk().clear(), has("cannot remove") && has(site.entry_path()));
}
