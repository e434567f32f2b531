// Which paths lead to one file. A `#pragma once` header is read once under all its names, but a
// copy of it is read again, so equal bytes do not make equal results.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>

namespace kiln {

/// Takes files as they are now, one after another.
class AliasCheck {
public:
    /// Whether the file is one with just those before it that had its FileRead::alias.
    bool admits(std::uint32_t alias, const struct stat& status) {
        const Inode inode(status.st_dev, status.st_ino);
        const auto [known, is_new] = aliases_.emplace(inode, alias);
        return alias == 0
                   ? is_new
                   : known->second == alias && inodes_.emplace(alias, inode).first->second == inode;
    }

private:
    using Inode = std::pair<dev_t, ino_t>;

    std::map<Inode, std::uint32_t> aliases_;
    std::map<std::uint32_t, Inode> inodes_;
};

} // namespace kiln
