// Takes the file calls of NVRTC and nvJitLink. That tells exactly what a step read and what it
// looked for in vain, and lets a step serve files that are not on disk.
#pragma once

#include "base/step_store.hpp"
#include "trace/file_record.hpp"

#include <cstdio>
#include <exception>
#include <functional>
#include <mutex>

namespace kiln {

/// Sends the library's file calls to the FileTrace of the thread that makes them. On a thread with
/// none they go to the C library, so a host that uses the same library notices nothing. The library
/// must be loaded. It also keeps a traced thread from taking over SIGINT and SIGTERM.
void trace_file_calls_of(const std::string& library);

/// What a run of a compiler decides about the headers that it reads.
class HeaderRules {
public:
    virtual ~HeaderRules() = default;
    /// Whether the compiler has this file in memory, so that the disk does not count.
    virtual bool is_in_memory(const std::string& path) = 0;
    /// The text that the compiler gets for a header with these bytes.
    virtual Blob prepare(const std::string& path, const Blob& bytes) = 0;
};

/// Takes the traced calls of the thread that made it, for as long as it lives. One that is made
/// meanwhile on that thread takes them over until it ends.
class FileTrace {
public:
    /// A process that runs one step at a time gives it the calls of every thread.
    enum class Scope { thread, process };

    /// `directory` is the thread's working directory, or "" if the step has none.
    explicit FileTrace(const std::string& directory, Scope scope = Scope::thread);
    FileTrace(const FileTrace&) = delete;
    FileTrace& operator=(const FileTrace&) = delete;
    ~FileTrace();

    /// A step reads the files that it needs for itself through this.
    FileRecord& record() { return record_; }
    const std::string& directory() const { return directory_; }
    Scope scope() const { return scope_; }

    /// Runs `compile`, whose headers go through `rules`, and then check().
    void with_rules(HeaderRules& rules, const std::function<void()>& compile);

    /// Throws the first failure that a traced call could not report, such as EIO.
    void check() const;

    /// For a step that keeps files of its own, which the record does not list.
    StepStore store;
    Notify notify = [](const Notice& /*notice*/) {};

private:
    friend struct TracedCalls;
    struct HeaderStream;
    enum class Access { serve, refuse, pass };

    // These return and set errno as the C library does.
    std::FILE* open_stream(const char* path, const char* mode, bool may_be_header);
    int open_descriptor(const char* path, int flags, mode_t mode);
    int get_status(const char* path, struct stat& status);
    char* get_directory(char* buffer, std::size_t size) const;

    std::string spelling(std::string_view path) const;
    Access decide(const std::string& path, bool writes);
    Blob header_text(const std::string& path);
    int copy_to_descriptor(const std::string& path);
    void note_failure() noexcept;

    std::string directory_;
    std::string marked_directory_;
    Scope scope_;
    FileTrace* outer_;
    std::mutex mutex_; // held during each traced call
    FileRecord record_;
    std::exception_ptr failure_;
    HeaderRules* rules_ = nullptr;
    std::map<std::string, Blob> texts_; // as `rules_` prepared them
};

} // namespace kiln
