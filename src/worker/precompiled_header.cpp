#include "worker/precompiled_header.hpp"

#include "base/text.hpp"
#include "compile/messages.hpp"
#include "toolkit/nvrtc.hpp"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::string_view end_mark = "jitkiln-end-of-prefix";

void add_options(std::vector<std::string>& options, std::string_view verb) {
    options.push_back(fmt::format("--{}-pch={}", verb, PchFiles::path));
    options.emplace_back("--pch-messages=false");
    // Instantiating early would miss overloads and specializations that come below the prefix.
    options.emplace_back("--instantiate-templates-in-pch=false");
}

[[noreturn]] void refuse(std::string_view reason) {
    fail(JITKILN_ERROR_UNSUPPORTED, "{}", reason);
}

// Setting the size moves the heap, which would spoil the precompiled headers made so far.
void reserve_heap(const nvrtc::Library& api) {
    std::size_t size = 0;
    if (api.get_pch_heap_size == nullptr || api.get_pch_heap_size(&size) != nvrtc::success ||
        (size != PchFiles::heap_bytes &&
         api.set_pch_heap_size(PchFiles::heap_bytes) != nvrtc::success)) {
        refuse("NVRTC has no room for precompiled headers");
    }
}

// NVRTC knows a `#pragma once` header by its inode. If that has gone to another file since, as when
// an editor replaces files, NVRTC would skip the wrong one.
std::vector<FileRecord::Identity> identify(const std::vector<UsedHeader>& headers,
                                           FileRecord& record) {
    std::vector<FileRecord::Identity> identities;
    for (const UsedHeader& header : headers) {
        struct stat status {};
        header.in_memory ? record.peek(header.path, status) : record.look_up(header.path, status);
        identities.emplace_back(status.st_dev, status.st_ino);
    }
    return identities;
}

bool casts_doubt(const std::string& log) {
    return contains(log, "precompiled header") || contains(log, "PCH") ||
           contains(log, PchFiles::path) || contains(log, "out of memory") ||
           contains(log, "nternal error");
}

// What NVRTC said before it came to the end of the prefix.
std::string warnings_in(std::string_view log) {
    for (const Message& message : read_messages(log)) {
        if (message.is_error() && !message.says(end_mark)) {
            refuse(fmt::format("NVRTC said: {}", split(message.printed, '\n').front()));
        }
    }
    const std::size_t mark = log.find(end_mark);
    if (mark == std::string_view::npos) {
        refuse("NVRTC stopped before their end");
    }
    return std::string(log.substr(0, log.rfind('\n', mark) + 1));
}

// Both runs begin with the same warnings about options, if there are any.
std::string join_logs(std::string_view warnings, std::string_view log) {
    const auto same = std::mismatch(warnings.begin(), warnings.end(), log.begin(), log.end());
    const std::string_view common(log.begin(), same.second);
    return std::string(warnings).append(log.substr(common.rfind('\n') + 1));
}

} // namespace

PrecompiledHeader::PrecompiledHeader(const Toolkit& toolkit, Prefix prefix, std::string directory,
                                     Seam& seam)
    : prefix_(std::move(prefix)), directory_(std::move(directory)) {
    reserve_heap(nvrtc::load(toolkit));
    // NVRTC writes the file at the pragma. The error then saves the rest of the compile.
    NvrtcInput input{prefix_.name,
                     fmt::format("{}#pragma nv_hdrstop\n#error {}\n", prefix_.text, end_mark),
                     prefix_.headers,
                     prefix_.options,
                     {}};
    add_options(input.options, "create");
    warnings_ = warnings_in(seam.run(toolkit, input, &files_).log);
    used_ = seam.used_headers();
    const Seam::Bypass bypass;
    identities_ = identify(used_, seam.record());
    reads_ = seam.record().reads();
    if (!reads_.uncacheable.empty()) {
        refuse(reads_.uncacheable);
    }
    if (!files_.is_written()) {
        refuse("NVRTC wrote nothing");
    }
    if (total_bytes(used_) < heavy_header_bytes) {
        refuse("they are too small to gain by it");
    }
}

bool PrecompiledHeader::fits(const NvrtcInput& input, bool exact,
                             const std::string& directory) const {
    return input.name == prefix_.name && input.options == prefix_.options &&
           exact == prefix_.exact && directory == directory_ &&
           input.text.starts_with(prefix_.text) && memory_is_unchanged(input.headers);
}

std::optional<NvrtcOutput> PrecompiledHeader::run(const Toolkit& toolkit, NvrtcInput input,
                                                  Seam& seam) {
    if (const Seam::Bypass bypass;
        !seam.record().adopt(reads_) || identify(used_, seam.record()) != identities_) {
        return std::nullopt;
    }
    add_options(input.options, "use");
    NvrtcOutput output = seam.run(toolkit, input, &files_);
    if (casts_doubt(output.log)) {
        return std::nullopt;
    }
    output.log = join_logs(warnings_, output.log);
    return output;
}

bool PrecompiledHeader::memory_is_unchanged(const std::map<std::string, Blob>& headers) const {
    // A name that comes or goes may hide or uncover a header on disk.
    const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
    const auto same_text = [&](const UsedHeader& used) {
        return !used.in_memory || headers.at(used.path) == prefix_.headers.at(used.path);
    };
    return std::equal(headers.begin(), headers.end(), prefix_.headers.begin(),
                      prefix_.headers.end(), same_name) &&
           std::all_of(used_.begin(), used_.end(), same_text);
}

} // namespace kiln
