// The settings of the cache, through the C API.
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <jitkiln/jitkiln.h>

#include <unistd.h>

#include <memory>

using namespace test;

namespace {

template <class Struct>
Struct sized() {
    Struct value{};
    value.struct_size = sizeof value;
    return value;
}

struct Fixture {
    Fixture() { REQUIRE(jitkiln_compiler_create(&compiler, nullptr) == JITKILN_OK); }
    ~Fixture() { jitkiln_compiler_release(compiler); }

    jitkiln_cache_info info() const {
        auto info = sized<jitkiln_cache_info>();
        REQUIRE(jitkiln_compiler_get_cache_info(compiler, &info, nullptr) == JITKILN_OK);
        return info;
    }
    std::string directory() const { return info().directory; }

    std::string refusal() const {
        auto info = sized<jitkiln_cache_info>();
        jitkiln_error* error = nullptr;
        CHECK(jitkiln_compiler_get_cache_info(compiler, &info, &error) ==
              JITKILN_ERROR_INVALID_ARGUMENT);
        std::string message = jitkiln_error_get_message(error);
        jitkiln_error_release(error);
        return message;
    }

    ScopedVariable mode{"JITKILN_CACHE", std::nullopt};
    ScopedVariable limit{"JITKILN_CACHE_MAX_BYTES", std::nullopt};
    jitkiln_compiler* compiler = nullptr;
};

} // namespace

TEST_CASE_METHOD(Fixture, "the cache is on by default, with 1 GiB of disk and 256 MiB of memory") {
    CHECK(info().mode == JITKILN_CACHE_ON);
    CHECK(info().disk_limit == 1073741824);
    CHECK(info().memory_limit == 268435456);
}

TEST_CASE_METHOD(Fixture, "the folder is the setting, else JITKILN_CACHE_DIR, else the XDG place") {
    const Scratch scratch;
    const ScopedVariable own("JITKILN_CACHE_DIR", std::nullopt);
    const ScopedVariable xdg("XDG_CACHE_HOME", "relative");
    const ScopedVariable home("HOME", std::nullopt);
    CHECK(directory().empty());
    CHECK(jitkiln_compiler_clear_cache(compiler, nullptr) == JITKILN_OK);
    const ScopedVariable set_home("HOME", scratch / "home");
    const char* first = info().directory;
    const ScopedVariable set_xdg("XDG_CACHE_HOME", scratch / "xdg");
    CHECK(directory() == scratch / "xdg/jitkiln");
    const ScopedVariable set_own("JITKILN_CACHE_DIR", scratch / "own");
    CHECK(directory() == scratch / "own");
    jitkiln_compiler_set_cache_directory(compiler, (scratch / "set").c_str(), nullptr);
    CHECK(directory() == scratch / "set");
    jitkiln_compiler_set_cache_directory(compiler, nullptr, nullptr);
    CHECK(directory() == scratch / "own");
    CHECK(first == scratch / "home/.cache/jitkiln");
}

TEST_CASE_METHOD(Fixture, "a relative folder stays where it was when the host changes directory") {
    const std::unique_ptr<char, decltype(&free)> before(getcwd(nullptr, 0), &free);
    REQUIRE(chdir("/usr") == 0);
    jitkiln_compiler_set_cache_directory(compiler, "cache", nullptr);
    REQUIRE(chdir(before.get()) == 0);
    CHECK(directory() == "/usr/cache");
}

TEST_CASE_METHOD(Fixture, "the environment gives the mode and the limit, unless they are set") {
    const ScopedVariable read_only("JITKILN_CACHE", "read-only");
    const ScopedVariable size("JITKILN_CACHE_MAX_BYTES", "3M");
    CHECK(info().mode == JITKILN_CACHE_READ_ONLY);
    CHECK(info().disk_limit == 3145728);
    CHECK(jitkiln_compiler_clear_cache(compiler, nullptr) == JITKILN_ERROR_UNSUPPORTED);
    jitkiln_compiler_set_cache_mode(compiler, JITKILN_CACHE_OFF, nullptr);
    jitkiln_compiler_set_cache_limits(compiler, 5, 7, nullptr);
    CHECK(info().mode == JITKILN_CACHE_OFF);
    CHECK(info().memory_limit == 5);
    CHECK(info().disk_limit == 7);
}

TEST_CASE_METHOD(Fixture, "a variable that makes no sense is an error that names it") {
    for (const char* text :
         {"0", "-1", "1.5G", "10 MB", "G", "99999999999999999999", "99999999999T"}) {
        const ScopedVariable size("JITKILN_CACHE_MAX_BYTES", text);
        CHECK_THAT(refusal(), has("JITKILN_CACHE_MAX_BYTES") && has(text));
    }
    {
        const ScopedVariable word("JITKILN_IN_PROCESS", "true");
        CHECK_THAT(refusal(), has("JITKILN_IN_PROCESS is 'true'"));
    }
    const ScopedVariable typo("JITKILN_CACHE", "readonly");
    CHECK_THAT(refusal(), has("JITKILN_CACHE is 'readonly'") && has("read-only"));
}

TEST_CASE_METHOD(Fixture, "a bad setting is refused and changes nothing") {
    const std::string before = directory();
    const auto ignore = [](void*, jitkiln_severity, const char*) {};
    for (const jitkiln_status status :
         {jitkiln_compiler_set_cache_mode(compiler, 4, nullptr),
          jitkiln_compiler_set_cache_mode(compiler, -1, nullptr),
          jitkiln_compiler_set_cache_directory(compiler, "", nullptr),
          jitkiln_compiler_set_log_callback(compiler, 0, ignore, nullptr, nullptr),
          jitkiln_compiler_get_counters(compiler, nullptr, nullptr),
          jitkiln_compiler_trim_cache(nullptr, nullptr)}) {
        CHECK(status == JITKILN_ERROR_INVALID_ARGUMENT);
    }
    CHECK(info().mode == JITKILN_CACHE_ON);
    CHECK(directory() == before);
}

TEST_CASE_METHOD(Fixture, "what was told of a toolkit outlives a change of toolkit") {
    auto toolkit = sized<jitkiln_toolkit_info>();
    REQUIRE(jitkiln_compiler_get_toolkit_info(compiler, &toolkit, nullptr) == JITKILN_OK);
    const Scratch empty;
    jitkiln_compiler_set_toolkit(compiler, empty.path().c_str(), nullptr);
    auto other = sized<jitkiln_toolkit_info>();
    CHECK(jitkiln_compiler_get_toolkit_info(compiler, &other, nullptr) == JITKILN_ERROR_NO_TOOLKIT);

    CHECK_THAT(toolkit.nvrtc_path, has("libnvrtc.so"));
    CHECK(toolkit.nvrtc_version >= 12040);
    REQUIRE(toolkit.architecture_count > 0);
    CHECK(toolkit.architectures[toolkit.architecture_count - 1] >= 90);
    REQUIRE(toolkit.include_path_count > 0);
    CHECK(access(toolkit.include_paths[0], R_OK) == 0);
}
