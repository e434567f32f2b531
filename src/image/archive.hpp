// Static archives, as GNU and BSD ar write them.
#pragma once

#include "image/bytes.hpp"

namespace kiln {

inline constexpr std::string_view archive_magic = "!<arch>\n";
inline constexpr std::string_view thin_archive_magic = "!<thin>\n";

struct ArchiveMember {
    std::string_view name;
    std::string_view bytes;
};

/// Without the archive's own tables.
std::vector<ArchiveMember> read_archive(const Bytes& archive);

} // namespace kiln
