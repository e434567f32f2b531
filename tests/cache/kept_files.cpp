// Files that are kept beside the entries.
#include "base/file.hpp"
#include "toy_cache.hpp"

#include <list>

using namespace kiln;
using namespace test;
using namespace std::chrono_literals;

namespace {

std::string keep(const ToyCache& cache, const std::string& key, std::size_t size) {
    return cache.disk().keep_file(hash(key), "a.cu", [&](const std::string& draft) {
        write_new_file(draft, std::string(size, key.at(0)));
    });
}

} // namespace

TEST_CASE("a kept file is found by its digest, is counted, and goes with clear") {
    ToyCache cache;
    CHECK_FALSE(cache.disk().find_file(hash("x"), "a.cu", true));
    const std::string path = keep(cache, "x", 3);
    CHECK(read(path) == "xxx");
    CHECK(file_name(path) == "a.cu");
    const auto found =
        cache.disk().find_file(hash("x"), "a.cu", true).value_or(DiskStore::KeptFile());
    CHECK(found.path == path);
    CHECK(found.size == 3);
    keep(cache, "empty", 0);
    CHECK(cache.disk().usage().entries == 2);
    CHECK(cache.disk().usage().bytes == 3);
    cache.disk().clear();
    CHECK(files_under(cache.settings.directory) == std::vector<std::string>{"jitkiln-usage"});
    CHECK_FALSE(is_directory(parent_path(path)));
}

TEST_CASE("the kept file that was used longest ago goes first, and a use leaves its stamp") {
    ToyCache cache;
    cache.settings.disk_limit = 38000;
    std::vector<std::string> paths;
    auto age = 10h;
    for (const char* key : {"a", "b", "c"}) {
        set_age(parent_path(paths.emplace_back(keep(cache, key, 10000))), age--);
    }
    const std::string before = snapshot(parent_path(paths[0]));
    CHECK(cache.disk().find_file(hash("a"), "a.cu", true));
    CHECK(cache.disk().find_file(hash("b"), "a.cu", false));
    CHECK(snapshot(parent_path(paths[0])) == before);
    keep(cache, "d", 10000);
    CHECK(std::vector{is_file(paths[0]), is_file(paths[1]), is_file(paths[2])} ==
          std::vector{true, false, true});
}

TEST_CASE("kept files leave half of the limit to the entries") {
    ToyCache cache;
    cache.settings.disk_limit = 100000;
    for (int index = 0; index < 9; ++index) {
        cache.obtain(giving(std::string(5000, 'x')), std::to_string(index));
        set_age(cache.entry_path(std::to_string(index)), 1h);
    }
    for (int index = 0; index < 9; ++index) {
        keep(cache, std::to_string(index), 20000);
        CHECK(cache.disk().usage().bytes <= 100000);
    }
    CHECK_THROWS_WITH(keep(cache, "huge", 50001), has("more than half of the limit of 100000"));
    for (int index = 0; index < 9; ++index) {
        CHECK(is_file(cache.entry_path(std::to_string(index))));
    }
}

TEST_CASE("a kept file whose writer fails leaves nothing") {
    const ToyCache cache;
    const auto failing = [](const std::string& draft) {
        write_new_file(draft, "half");
        fail(JITKILN_ERROR_IO, "the disk is full");
    };
    CHECK_THROWS_WITH(cache.disk().keep_file(hash("x"), "a.cu", failing), "the disk is full");
    CHECK(files_under(cache.settings.directory).empty());
}

TEST_CASE("a kept file that others can write to is not used") {
    const ToyCache cache;
    REQUIRE(chmod(keep(cache, "x", 1).c_str(), 0666) == 0);
    CHECK_FALSE(cache.disk().find_file(hash("x"), "a.cu", true));
}

TEST_CASE("processes that keep and trim at once never see part of a file") {
    ToyCache cache;
    cache.settings.disk_limit = 50000;
    std::list<Child> users;
    for (int user = 0; user < 4; ++user) {
        users.emplace_back([&] {
            for (int round = 0; round < 100; ++round) {
                const std::string key = std::to_string(round % 5);
                keep(cache, key, 20000);
                if (const auto found = cache.disk().find_file(hash(key), "a.cu", true);
                    found && found->size != 20000) {
                    return false;
                }
            }
            return true;
        });
    }
    for (Child& user : users) {
        CHECK(user.succeeded());
    }
}
