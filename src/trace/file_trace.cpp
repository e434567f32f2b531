#include "trace/file_trace.hpp"

#include "base/limits.hpp"
#include "trace/imports.hpp"
#include "trace/pch_files.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdarg>
#include <cstring>

namespace kiln {
namespace {

thread_local FileTrace* thread_trace = nullptr;
std::atomic<FileTrace*> process_trace{nullptr};

// NVRTC 13.5 puts what getcwd() says before each relative path. The cache must know which paths
// follow the directory, so getcwd() gives a spelling of it that no user would, to be taken off.
constexpr std::string_view directory_mark = "/./././.";

// The compilers ask these about the machine. Real files do turn up under /dev/shm and /proc/*/cwd.
bool describes_machine(const std::string& path) {
    if (path.starts_with(planted_folder)) {
        return false;
    }
    if (!path.starts_with("/proc/") && !path.starts_with("/dev/")) {
        return path.starts_with("/sys/");
    }
    struct stat status {};
    return !path.starts_with("/dev/shm/") &&
           (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0);
}

} // namespace

/// What the traced libraries call in place of the C library.
struct TracedCalls {
    // An exception must not unwind through the caller, which is C.
    template <class Result, class Traced, class Plain>
    static Result dispatch(Result failure, const Traced& traced, const Plain& plain) {
        FileTrace* const trace = thread_trace != nullptr ? thread_trace : process_trace.load();
        if (trace == nullptr) {
            return plain();
        }
        const std::lock_guard lock(trace->mutex_);
        try {
            return traced(*trace);
        } catch (...) {
            trace->note_failure();
            errno = EIO;
            return failure;
        }
    }

    // C++ streams open by the name fopen64, and then read the descriptor.
    template <bool may_be_header>
    static std::FILE* open_stream(const char* path, const char* mode) {
        return dispatch<std::FILE*>(
            nullptr, [&](FileTrace& trace) { return trace.open_stream(path, mode, may_be_header); },
            [&] { return std::fopen(path, mode); });
    }

    static int open_descriptor(const char* path, int flags, ...) {
        std::va_list rest;
        va_start(rest, flags);
        const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
        const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
        va_end(rest);
        return dispatch(
            -1, [&](FileTrace& trace) { return trace.open_descriptor(path, flags, mode); },
            [&] { return open(path, flags, mode); });
    }

    static int get_status(const char* path, struct stat* status) {
        return dispatch(
            -1, [&](FileTrace& trace) { return trace.get_status(path, *status); },
            [&] { return stat(path, status); });
    }

    static int get_old_status(int /*version*/, const char* path, struct stat* status) {
        return get_status(path, status);
    }

    // During its first compile, NVRTC would end the process at either signal. It would then put the
    // host's handler back without its flags.
    static sighandler_t set_handler(int number, sighandler_t handler) {
        const bool is_traced = thread_trace != nullptr || process_trace.load() != nullptr;
        return is_traced && (number == SIGINT || number == SIGTERM) ? SIG_DFL
                                                                    : std::signal(number, handler);
    }

    static char* get_directory(char* buffer, std::size_t size) {
        return dispatch<char*>(
            nullptr, [&](FileTrace& trace) { return trace.get_directory(buffer, size); },
            [&] { return getcwd(buffer, size); });
    }
};

void trace_file_calls_of(const std::string& library) {
    const auto to = [](auto* function) { return reinterpret_cast<void*>(function); };
    const Redirection redirections[] = {{"fopen", to(TracedCalls::open_stream<true>)},
                                        {"fopen64", to(TracedCalls::open_stream<false>)},
                                        {"open", to(TracedCalls::open_descriptor)},
                                        {"open64", to(TracedCalls::open_descriptor)},
                                        {"stat", to(TracedCalls::get_status)},
                                        {"stat64", to(TracedCalls::get_status)},
                                        {"__xstat", to(TracedCalls::get_old_status)},
                                        {"__xstat64", to(TracedCalls::get_old_status)},
                                        {"signal", to(TracedCalls::set_handler)},
                                        {"getcwd", to(TracedCalls::get_directory)}};
    redirect_imports(library, redirections);
}

/// A FILE over a header's text. It is loaded at the first read, since __has_include only opens.
struct FileTrace::HeaderStream {
    FileTrace& trace;
    std::string path;
    std::optional<Blob> text;
    std::size_t position = 0;

    static std::FILE* open(FileTrace& trace, const std::string& path) {
        auto* const stream = new HeaderStream{trace, path, std::nullopt};
        std::FILE* const file = fopencookie(stream, "r", {read, nullptr, seek, close});
        if (file == nullptr) {
            delete stream;
            throw std::bad_alloc();
        }
        // NVRTC reads with getc(), which would take the lock for every byte.
        __fsetlocking(file, FSETLOCKING_BYCALLER);
        return file;
    }

    std::string_view load() noexcept {
        if (!text) {
            const std::lock_guard lock(trace.mutex_);
            try {
                text = trace.header_text(path);
            } catch (...) {
                trace.note_failure();
                text = Blob();
            }
        }
        return text->view();
    }

    static ssize_t read(void* cookie, char* buffer, std::size_t size) {
        auto& stream = *static_cast<HeaderStream*>(cookie);
        const std::string_view all = stream.load();
        const std::size_t count = all.copy(buffer, size, std::min(stream.position, all.size()));
        stream.position += count;
        return static_cast<ssize_t>(count);
    }

    static int seek(void* cookie, off64_t* offset, int whence) {
        auto& stream = *static_cast<HeaderStream*>(cookie);
        *offset += static_cast<off64_t>(whence == SEEK_SET   ? 0
                                        : whence == SEEK_CUR ? stream.position
                                                             : stream.load().size());
        if (*offset < 0) {
            return -1;
        }
        stream.position = *offset;
        return 0;
    }

    static int close(void* cookie) {
        delete static_cast<HeaderStream*>(cookie);
        return 0;
    }
};

FileTrace::FileTrace(const std::string& directory, Scope scope)
    : directory_(directory),
      marked_directory_(
          directory.substr(0, directory.find_last_not_of('/') + 1).append(directory_mark)),
      scope_(scope), outer_(thread_trace), record_(!directory.empty()) {
    thread_trace = this;
    if (scope_ == Scope::process) {
        process_trace = this;
    }
}

FileTrace::~FileTrace() {
    thread_trace = outer_;
    if (scope_ == Scope::process) {
        process_trace = outer_;
    }
}

void FileTrace::with_rules(HeaderRules& rules, const std::function<void()>& compile) {
    struct Running {
        FileTrace& trace;
        ~Running() {
            trace.rules_ = nullptr;
            trace.texts_.clear();
        }
    } const running{*this};
    rules_ = &rules;
    compile();
    check();
}

void FileTrace::check() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void FileTrace::note_failure() noexcept {
    if (!failure_) {
        failure_ = std::current_exception();
    }
}

std::FILE* FileTrace::open_stream(const char* path, const char* mode, bool may_be_header) {
    const std::string name = spelling(path);
    if (PchFiles* const pch = PchFiles::current(); pch != nullptr && PchFiles::owns(name)) {
        return pch->open_stream(name, mode);
    }
    const Access access = decide(name, mode[0] != 'r' || std::strchr(mode, '+') != nullptr);
    if (access != Access::serve) {
        return access == Access::pass ? std::fopen(path, mode) : nullptr;
    }
    if (may_be_header && rules_ != nullptr && std::strchr(mode, 'b') == nullptr) {
        return HeaderStream::open(*this, name);
    }
    Descriptor copy(copy_to_descriptor(name));
    std::FILE* const file = copy ? fdopen(copy.get(), mode) : nullptr;
    if (file != nullptr) {
        copy.release();
    }
    return file;
}

int FileTrace::open_descriptor(const char* path, int flags, mode_t mode) {
    const std::string name = spelling(path);
    const Access access = decide(name, (flags & (O_ACCMODE | O_CREAT)) != O_RDONLY);
    if (access != Access::serve) {
        return access == Access::pass ? open(path, flags, mode) : -1;
    }
    return copy_to_descriptor(name);
}

int FileTrace::get_status(const char* path, struct stat& status) {
    const std::string name = spelling(path);
    PchFiles* const pch = PchFiles::current();
    if (pch != nullptr && PchFiles::owns(name)) {
        return pch->get_status(name, status);
    }
    // NVRTC asks about its in-memory files too, only to tell them from files on disk.
    if (rules_ != nullptr && rules_->is_in_memory(name)) {
        return record_.peek(name, status);
    }
    // It compares $PWD with ".", to spell the directory in line information.
    if (name == "." || path == environment("PWD") || describes_machine(name)) {
        return stat(path, &status);
    }
    const int result = record_.look_up(name, status);
    if (result == 0 && pch != nullptr && S_ISREG(status.st_mode) &&
        record_.planted_bytes(name) == nullptr) {
        pch->renumber(name, status);
    }
    return result;
}

char* FileTrace::get_directory(char* buffer, std::size_t size) const {
    if (buffer == nullptr) {
        return strdup(marked_directory_.c_str());
    }
    if (marked_directory_.size() >= size) {
        errno = ERANGE;
        return nullptr;
    }
    std::memcpy(buffer, marked_directory_.c_str(), marked_directory_.size() + 1);
    return buffer;
}

std::string FileTrace::spelling(std::string_view path) const {
    if (path.starts_with(marked_directory_)) {
        const std::string_view rest = path.substr(marked_directory_.size());
        if (rest.size() <= 1 || rest.starts_with('/')) {
            return rest.size() <= 1 ? "." : std::string(rest.substr(1));
        }
    }
    return std::string(path);
}

FileTrace::Access FileTrace::decide(const std::string& path, bool writes) {
    if (describes_machine(path)) {
        return Access::pass;
    }
    if (writes || record_.is_written(path)) {
        record_.note_written(path);
        return Access::pass;
    }
    struct stat status {};
    if (record_.look_up(path, status) != 0) {
        return Access::refuse;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        record_.forbid_caching(fmt::format("'{}' is not a regular file", path));
    }
    return S_ISREG(status.st_mode) ? Access::serve : Access::pass;
}

Blob FileTrace::header_text(const std::string& path) {
    auto known = texts_.find(path);
    if (known == texts_.end()) {
        known =
            texts_.emplace(path, rules_->prepare(path, record_.read(path, limits::source_bytes)))
                .first;
    }
    return known->second;
}

// The reader may map the file or ask its size, so it needs a real descriptor.
int FileTrace::copy_to_descriptor(const std::string& path) {
    if (Descriptor copy = file_in_memory(record_.read(path, limits::input_bytes).view())) {
        return copy.release();
    }
    record_.forbid_caching(fmt::format("'{}' could not be copied to memory", path));
    return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

} // namespace kiln
