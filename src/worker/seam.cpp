#include "worker/seam.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "compile/encoding.hpp"
#include "worker/io.hpp"
#include "worker/source_scan.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace kiln {
namespace {

thread_local Seam* current_seam = nullptr;

// NVRTC 13.5 puts what getcwd() says before each relative path. The cache must know which paths
// follow the directory, so getcwd() gives a spelling of it that no user would, to be taken off.
constexpr std::string_view directory_mark = "/./././.";

// The compilers ask these about the machine. Real files do turn up under /dev/shm and /proc/*/cwd.
bool describes_machine(const std::string& path) {
    if (!path.starts_with("/proc/") && !path.starts_with("/dev/")) {
        return path.starts_with("/sys/");
    }
    struct stat status {};
    return !path.starts_with("/dev/shm/") &&
           (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0);
}

Descriptor file_in_memory(std::string_view bytes) {
    Descriptor file(memfd_create("jitkiln-input", MFD_CLOEXEC));
    const bool is_ready = file && file_size_is_allowed(bytes.size()) &&
                          write_all(file.get(), bytes) && lseek(file.get(), 0, SEEK_SET) == 0;
    return is_ready ? std::move(file) : Descriptor();
}

} // namespace

/// A FILE over a header's text. It is loaded at the first read, since __has_include only opens.
struct Seam::HeaderStream {
    Seam& seam;
    std::string path;
    std::optional<Blob> text;
    std::size_t position = 0;

    static std::FILE* open(Seam& seam, const std::string& path) {
        auto* const stream = new HeaderStream{seam, path, std::nullopt};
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
            const Bypass bypass;
            try {
                text = seam.header_text(path);
            } catch (...) {
                seam.note_failure();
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

Seam::Bypass::Bypass() : seam_(std::exchange(current_seam, nullptr)) {}

Seam::Bypass::~Bypass() {
    current_seam = seam_;
}

Seam::Seam(const std::string& directory, Use use)
    : outer_(current_seam),
      marked_directory_(
          directory.substr(0, directory.find_last_not_of('/') + 1).append(directory_mark)),
      use_(use), record_(!directory.empty()) {
    current_seam = this;
}

Seam::~Seam() {
    current_seam = outer_;
}

NvrtcOutput Seam::run(const Toolkit& toolkit, const NvrtcInput& input, PchFiles* pch) {
    struct Running {
        Seam& seam;
        ~Running() {
            seam.input_ = nullptr;
            seam.pch_ = nullptr;
        }
    } const running{*this};
    input_ = &input;
    pch_ = pch;
    used_.clear();
    used_paths_.clear();
    NvrtcOutput output = run_nvrtc(toolkit, input);
    check();
    return output;
}

void Seam::check() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void Seam::note_failure() noexcept {
    if (!failure_) {
        failure_ = std::current_exception();
    }
}

std::FILE* Seam::open_stream(const char* path, const char* mode, bool may_be_header) {
    const std::string name = spelling(path);
    const Access access = decide(name, mode[0] != 'r' || std::strchr(mode, '+') != nullptr);
    if (access != Access::serve) {
        return access == Access::pass ? system_fopen(path, mode) : nullptr;
    }
    if (may_be_header && input_ != nullptr && std::strchr(mode, 'b') == nullptr) {
        return HeaderStream::open(*this, name);
    }
    Descriptor copy(copy_to_descriptor(name));
    std::FILE* const file = copy ? fdopen(copy.get(), mode) : nullptr;
    if (file != nullptr) {
        copy.release();
    }
    return file;
}

int Seam::open_descriptor(const char* path, int flags, mode_t mode) {
    const std::string name = spelling(path);
    if (is_looking_ahead()) {
        return open_ahead(name, flags, mode);
    }
    const Access access = decide(name, (flags & (O_ACCMODE | O_CREAT)) != O_RDONLY);
    if (access != Access::serve) {
        return access == Access::pass ? open(path, flags, mode) : -1;
    }
    return copy_to_descriptor(name);
}

// compile() passes over a header that it cannot read, so a failure such as EIO must be noticed
// here.
int Seam::open_ahead(const std::string& path, int flags, mode_t mode) {
    struct stat status {};
    if ((flags & O_ACCMODE) == O_RDONLY && !describes_machine(path)) {
        record_.glance(path);
        if (record_.peek(path, status) == 0 && S_ISREG(status.st_mode) &&
            access(path.c_str(), R_OK) == 0) {
            if (Descriptor copy = file_in_memory(read_file(path, limits::source_bytes))) {
                return copy.release();
            }
        }
    }
    return open(path.c_str(), flags, mode);
}

int Seam::get_status(const char* path, struct stat& status) {
    const std::string name = spelling(path);
    // NVRTC asks about its in-memory files too, only to tell them from files on disk.
    if (input_ != nullptr) {
        if (const auto header = input_->headers.find(name); header != input_->headers.end()) {
            note_used(name, header->second.size(), true);
            return record_.peek(name, status);
        }
        if (name == input_->name || name.starts_with("__nv_")) {
            return record_.peek(name, status);
        }
    }
    // It compares $PWD with ".", to spell the directory in line information.
    if (name == "." || path == environment("PWD") || describes_machine(name)) {
        return stat(path, &status);
    }
    if (is_looking_ahead()) {
        record_.glance(name);
        return record_.peek(name, status);
    }
    return record_.look_up(name, status);
}

// Between runs compile() looks through headers that NVRTC may never read. What it hands to NVRTC
// itself it reads with fopen(), which is recorded.
bool Seam::is_looking_ahead() const {
    return use_ != Use::link && input_ == nullptr;
}

std::string Seam::spelling(std::string_view path) const {
    if (path.starts_with(marked_directory_)) {
        const std::string_view rest = path.substr(marked_directory_.size());
        if (rest.size() <= 1 || rest.starts_with('/')) {
            return rest.size() <= 1 ? "." : std::string(rest.substr(1));
        }
    }
    return std::string(path);
}

Seam::Access Seam::decide(const std::string& path, bool writes) {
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

Blob Seam::header_text(const std::string& path) {
    auto known = texts_.find(path);
    if (known == texts_.end()) {
        Blob text = record_.read(path, limits::source_bytes);
        if (use_ != Use::compile) {
            refuse_nul(text.view(), path);
        } else if (std::optional<std::string> clean = clean_text(text.view(), path)) {
            text = Blob(std::move(*clean));
        }
        if (const auto macro = find_clock_macro(text.view())) {
            record_.forbid_caching(fmt::format("'{}' uses {}", path, *macro));
        }
        known = texts_.emplace(path, std::move(text)).first;
    }
    note_used(path, known->second.size(), false);
    return known->second;
}

// The reader may map the file or ask its size, so it needs a real descriptor.
int Seam::copy_to_descriptor(const std::string& path) {
    const Blob& bytes = record_.read(path, limits::input_bytes);
    if (Descriptor copy = file_in_memory(bytes.view())) {
        return copy.release();
    }
    record_.forbid_caching(fmt::format("'{}' could not be copied to memory", path));
    return open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

void Seam::note_used(const std::string& path, std::size_t bytes, bool in_memory) {
    if (used_paths_.insert(path).second) {
        used_.push_back({path, bytes, in_memory});
    }
}

} // namespace kiln
