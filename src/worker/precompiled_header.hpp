#pragma once

#include "worker/pch_files.hpp"
#include "worker/prefix.hpp"
#include "worker/seam.hpp"

namespace kiln {

/// NVRTC's precompiled header for a prefix. It holds addresses, so it is of use only in the process
/// that made it. NVRTC itself would use it after a header has changed, so all checks are here.
class PrecompiledHeader {
public:
    /// Throws JITKILN_ERROR_UNSUPPORTED with the reason if it cannot be made.
    PrecompiledHeader(const Toolkit& toolkit, Prefix prefix, std::string directory, Seam& seam);

    /// Whether `input` starts with the prefix, and is compiled in the same way with the same
    /// headers in memory.
    bool fits(const NvrtcInput& input, bool exact, const std::string& directory) const;

    /// Compiles an input that fits. Nothing means that a file has changed, or that NVRTC did not
    /// take the precompiled one, which is then of no more use.
    std::optional<NvrtcOutput> run(const Toolkit& toolkit, NvrtcInput input, Seam& seam);

    const std::vector<UsedHeader>& used_headers() const { return used_; }

private:
    bool memory_is_unchanged(const std::map<std::string, Blob>& headers) const;

    Prefix prefix_;
    std::string directory_;
    PchFiles files_;
    Reads reads_;
    std::string warnings_; // which NVRTC does not repeat
    std::vector<UsedHeader> used_;
    std::vector<FileRecord::Identity> identities_; // of those
};

} // namespace kiln
