// A cache with a toy compiler behind it, and processes to use it from.
#pragma once

#include "cache/cache.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

#include <sys/types.h>

namespace test {

using Source = kiln::Answer::Source;

/// Collects every message of a log.
class Transcript {
public:
    static void record(void* self, jitkiln_severity severity, const char* message);

    /// What was logged since the last call.
    std::string take(kiln::Log& log);

private:
    std::string text_;
};

/// What one process holds of a cache.
struct Session {
    explicit Session(kiln::CacheSettings cache);

    kiln::Answer obtain(const kiln::Query& query, const kiln::Build& build);
    std::string logged() { return transcript.take(log); }

    kiln::CacheSettings settings;
    kiln::MemoryStore memory;
    kiln::Log log;
    Transcript transcript;
};

/// A folder of sources, and a cache folder that does not exist yet.
struct ToyCache {
    ToyCache();

    kiln::Query query(const std::string& key = "key") const;
    kiln::DiskStore disk() const { return {settings.directory, settings.disk_limit}; }
    std::string entry_path(const std::string& key = "key") const;

    /// A build whose result is the first `name` in `folders`, as a compiler finds a header.
    kiln::Build include(const std::string& name, std::vector<std::string> folders = {"."}) const;

    /// Asks as a new process would, with nothing in memory.
    kiln::Answer obtain(const kiln::Build& build, const std::string& key = "key");

    Scratch sources;
    Scratch home;
    kiln::CacheSettings settings;
    std::vector<std::string> toolkit_folders;
    std::string logged; // by the last obtain()
};

/// A build that reads nothing.
kiln::Build giving(std::string result);

std::string text_of(const kiln::Answer& answer);

/// Every file under `folder`, as a relative path.
std::vector<std::string> files_under(const std::string& folder);

/// The names, sizes and times of all that is under `folder`.
std::string snapshot(const std::string& folder);

void set_age(const std::string& path, std::chrono::seconds age);

/// Writes other bytes of the same length, and puts the mtime back.
void edit_in_disguise(const std::string& path, const std::string& bytes);

/// Waits until the files written so far are old enough for their stamps to be trusted.
void let_stamps_settle();

/// Polls for up to a minute, and gives whether `condition` came true.
bool eventually(const std::function<bool()>& condition);

/// Runs `body` in a forked process, which is killed if it is not waited for.
class Child {
public:
    explicit Child(const std::function<bool()>& body);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    pid_t pid() const { return pid_; }
    /// Waits, and gives whether the body returned true.
    bool succeeded();

private:
    pid_t pid_;
};

/// A counter that forked processes share.
class SharedCount {
public:
    SharedCount();
    SharedCount(const SharedCount&) = delete;
    SharedCount& operator=(const SharedCount&) = delete;
    ~SharedCount();

    void add() const { ++*value_; }
    int get() const { return *value_; }
    bool reaches(int count) const {
        return eventually([&] { return get() >= count; });
    }

private:
    std::atomic<int>* value_;
};

} // namespace test
