// What every other folder stands on: files, text, architectures, the encoding and the log.
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include "base/architecture.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/lru_map.hpp"
#include "base/serial.hpp"
#include "base/stamp.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace kiln;
using test::has;
using test::Scratch;
using Strings = std::vector<std::string>;

TEST_CASE("a file is read whole up to the limit, also where it tells no size") {
    const Scratch scratch;
    const std::string bytes("a\0b", 3);
    const std::string path = scratch.write("file", bytes);
    CHECK(read_file(path, 3) == bytes);
    CHECK_THROWS_WITH(read_file(path, 2), has(path) && has("limit of 2 bytes"));
    CHECK(read_file(scratch.write("empty", ""), 0).empty());
    CHECK_THAT(read_file("/proc/self/status", 1 << 20), has("\nThreads:"));
    CHECK_THROWS_WITH(read_file("/dev/zero", 1000), has("limit of 1000 bytes"));
    CHECK_THROWS_WITH(read_file(scratch.path(), 1 << 20), has("Is a directory"));
    CHECK_THROWS_WITH(read_file(scratch / "none", 1), has("none': No such file"));
}

TEST_CASE("a file that is too large is refused by its size") {
    const Scratch scratch;
    const std::string path = scratch.write("sparse", "");
    REQUIRE(truncate(path.c_str(), off_t{1} << 40U) == 0);
    const std::size_t limit = std::size_t{1} << 39U; // more than could be read into memory
    CHECK_THROWS_WITH(read_file(path, limit), has("has 1099511627776 bytes"));
    CHECK_FALSE(read_stamped(path, limit));
}

TEST_CASE("an LruMap knows the key that was used longest ago") {
    LruMap<std::string, int> map;
    map["a"] = 1;
    map["b"] = 2;
    map["c"] = 3;
    CHECK(*map.find("a") == 1);
    CHECK(map.oldest().first == "b");
    CHECK(map["b"] == 2);
    map.erase_oldest();
    CHECK(map.find("c") == nullptr);
    CHECK(map.size() == 2);
}

TEST_CASE("replacing a file goes through a link, keeps it private, and leaves no draft") {
    const Scratch scratch;
    const std::string path = scratch.write("file", "old");
    REQUIRE(chmod(path.c_str(), 0600) == 0);
    REQUIRE(symlink("file", (scratch / "link").c_str()) == 0);
    replace_file(scratch / "link", "new");
    CHECK(test::read(path) == "new");
    struct stat status {};
    REQUIRE(stat(path.c_str(), &status) == 0);
    CHECK((status.st_mode & 0777U) == 0600);
    CHECK_THROWS_WITH(replace_file(scratch / "no/folder", ""), has("no/folder"));
    CHECK(list_directory(scratch.path()) == Strings{"file", "link"});
}

TEST_CASE("a pipe is written to, and not replaced") {
    const Scratch scratch;
    const std::string path = scratch / "pipe";
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    const Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    replace_file(path, "x");
    char letter = 0;
    CHECK(read(reader.get(), &letter, 1) == 1);
    CHECK(letter == 'x');
    CHECK_FALSE(is_file(path));
}

TEST_CASE("paths are joined and taken apart as the shell does") {
    CHECK(join_path("/a/", "b") == "/a/b");
    CHECK(join_path("a", "/b") == "/b");
    CHECK(join_path("", "b") == "b");
    CHECK(parent_path("/a") == "/");
    CHECK(parent_path("a") == ".");
    CHECK(file_name("a/b.cu") == "b.cu");
}

TEST_CASE("an architecture has one spelling, and runs where CUDA says") {
    for (const char* text : {"90", "sm_", "sm_9", "sm_090", "sm_90b", "sm_90 ", "SM_90", "sm_-90",
                             "sm_99999999999", "compute_90aa", ""}) {
        CHECK_THROWS_WITH(Architecture::parse(text), has("is not an architecture"));
    }
    const auto devices_of = [](const char* name) {
        std::vector<int> devices = {75, 80, 86, 90, 100, 103, 120};
        std::erase_if(devices, [&](int sm) { return !Architecture::parse(name).runs_on(sm); });
        return devices;
    };
    CHECK(devices_of("sm_80") == std::vector{80, 86});
    // Tegra
    CHECK_FALSE(Architecture::parse("sm_87").runs_on(89));
    CHECK_FALSE(Architecture::parse("sm_86").runs_on(87));
    CHECK_FALSE(Architecture::parse("sm_100f").runs_on(101));
    CHECK(Architecture::parse("sm_87").runs_on(87));
    CHECK(Architecture::parse("compute_86").runs_on(87));
    CHECK(devices_of("compute_90") == std::vector{90, 100, 103, 120});
    CHECK(devices_of("compute_100a") == std::vector{100});
    CHECK(devices_of("compute_100f") == std::vector{100, 103});
}

TEST_CASE("the nearest names to a wrong one come first, three at most") {
    CHECK(nearest_names("scale", {"other", "ns::scale<float>", "scale2", "scale2", "scal"}) ==
          "; the nearest are 'scale2', 'ns::scale<float>', 'scal'");
    CHECK(nearest_names("a", {"b"}) == "; the nearest is 'b'");
    CHECK(nearest_names("a", {}) == "; there are none");
}

TEST_CASE("the hash is the 128-bit XXH3, as bundles promise") {
    CHECK(hash("") == Digest{0x6001c324468d497f, 0x99aa06d3014798d8});
}

TEST_CASE("encoded data comes back whole, or not at all") {
    Error error(JITKILN_ERROR_LINK, std::string("a\0b", 3));
    error.diagnostics = {{"k.cu", 7, JITKILN_SEVERITY_NOTE, "text"}};
    const std::string bytes = encode(error);
    CHECK(decode<Error>(bytes).message == error.message);
    CHECK(decode<Error>(bytes).diagnostics.at(0).line == 7);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        CHECK_THROWS_WITH(decode<Error>(bytes.substr(0, size)), has("ends early"));
    }
    CHECK_THROWS_WITH(decode<Error>(bytes + "x"), has("past its end"));
    CHECK_THROWS_WITH(decode<Strings>(std::string(8, '\xff')), has("ends early"));
    CHECK(encode(Strings{"ab", "c"}) != encode(Strings{"a", "bc"}));
}

TEST_CASE("the log keeps the newest messages that are grave enough, until it is asked") {
    Strings seen;
    const auto collect = [](void* list, jitkiln_severity, const char* message) {
        static_cast<Strings*>(list)->emplace_back(message);
    };
    Log log;
    log.set_callback(JITKILN_SEVERITY_WARNING, collect, &seen);
    for (int i = 0; i <= 10000; ++i) {
        log.write(JITKILN_SEVERITY_WARNING, "{}", i);
    }
    log.write(JITKILN_SEVERITY_NOTE, "too slight");
    CHECK(seen.empty());
    log.deliver();
    REQUIRE(seen.size() == 10000);
    CHECK(seen.front() == "1");
    CHECK(seen.back() == "10000");
}
