// Static archives, as GNU and BSD ar write them.
#pragma once

#include "image/bytes.hpp"

#include <functional>

namespace kiln {

inline constexpr std::string_view archive_magic = "!<arch>\n";
inline constexpr std::string_view thin_archive_magic = "!<thin>\n";

struct ArchiveMember {
    std::string_view name;
    std::string_view bytes;
};

/// Without the archive's own tables.
std::vector<ArchiveMember> read_archive(const Bytes& archive);

/// An ordinary archive with the members that a thin one lists. `read` is given each path as it
/// stands there, so a relative one starts from the archive's folder.
using ReadMember = std::function<std::string(const std::string& path)>;
std::string fill_thin_archive(const Bytes& archive, const ReadMember& read);

} // namespace kiln
