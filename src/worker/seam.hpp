// The worker defines fopen, stat and a few more (libc_wrappers.cpp), so the compilers' file calls
// arrive here. That tells exactly what a step read, and lets headers on disk be transcoded.
#pragma once

#include "compile/nvrtc_run.hpp"
#include "worker/file_record.hpp"
#include "worker/prefix.hpp"

#include <cstdio>
#include <exception>
#include <set>

namespace kiln {

class PchFiles;

/// Takes the file calls of the thread that made it, for as long as it lives.
class Seam {
public:
    /// While one of these lives, the thread's file calls go straight to the C library.
    class Bypass {
    public:
        Bypass();
        Bypass(const Bypass&) = delete;
        Bypass& operator=(const Bypass&) = delete;
        ~Bypass();

        /// The seam that was in effect, or null.
        Seam* seam() const { return seam_; }

    private:
        Seam* seam_;
    };

    /// Only a plain compile gets its headers transcoded.
    enum class Use { compile, exact_compile, link };

    /// `directory` is the process's working directory, or "" if the step has none.
    Seam(const std::string& directory, Use use);
    Seam(const Seam&) = delete;
    Seam& operator=(const Seam&) = delete;
    ~Seam();

    /// Runs NVRTC, with `pch` as its precompiled header if there is one. Throws if a header cannot
    /// be served, as when it holds a NUL.
    NvrtcOutput run(const Toolkit& toolkit, const NvrtcInput& input, PchFiles* pch = nullptr);
    /// Those of the latest run, in the order in which it met them.
    const std::vector<UsedHeader>& used_headers() const { return used_; }

    /// Use it under a Bypass.
    FileRecord& record() { return record_; }
    /// Throws the first failure that a call below could not report.
    void check() const;

    // The calls of the wrappers, under a Bypass. They return and set errno as the C library does.
    std::FILE* open_stream(const char* path, const char* mode, bool may_be_header);
    int open_descriptor(const char* path, int flags, mode_t mode);
    int get_status(const char* path, struct stat& status);
    const std::string& marked_directory() const { return marked_directory_; }
    PchFiles* pch() const { return pch_; }
    void note_failure() noexcept;

private:
    struct HeaderStream;
    enum class Access { serve, refuse, pass };

    bool is_looking_ahead() const;
    std::string spelling(std::string_view path) const;
    Access decide(const std::string& path, bool writes);
    Blob header_text(const std::string& path);
    int open_ahead(const std::string& path, int flags, mode_t mode);
    int copy_to_descriptor(const std::string& path);
    void note_used(const std::string& path, std::size_t bytes, bool in_memory);

    Seam* outer_;
    std::string marked_directory_;
    Use use_;
    FileRecord record_;
    std::map<std::string, Blob> texts_;
    std::exception_ptr failure_;

    // Of the run under way.
    const NvrtcInput* input_ = nullptr;
    PchFiles* pch_ = nullptr;
    std::vector<UsedHeader> used_;
    std::set<std::string> used_paths_;
};

/// The C library's own fopen.
std::FILE* system_fopen(const char* path, const char* mode);

/// Whether this NVRTC's look-ups, probes and reads all pass through the seam. It takes a few
/// milliseconds, and touches no disk.
bool seam_works(const Toolkit& toolkit);

} // namespace kiln
