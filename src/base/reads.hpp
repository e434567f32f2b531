// What a step learnt from the file system, which decides whether its result can be used again.
#pragma once

#include "base/hash.hpp"
#include "base/stamp.hpp"

#include <vector>

namespace kiln {

struct FileRead {
    std::string path; // as the compiler spelt it: a relative one starts from the step's directory
    Digest content;   // of the very bytes that the compiler was given, before transcoding
    Stamp stamp{};    // while the file has this stamp, it has that content
    /// Equal for the paths that lead to one file, and 0 if no other path leads to this one.
    std::uint32_t alias = 0;
    KILN_FIELDS(path, content, stamp, alias)
};

struct Reads {
    std::vector<FileRead> files;
    std::vector<std::string> present; // found to be a file, but not read, as by __has_include
    std::vector<std::string> absent;  // looked for, and found not to be a file
    /// Why the result must not be cached, such as "it uses __TIME__"; "" if it may be.
    std::string uncacheable;
    std::vector<std::string> tools{}; // programs that it ran, which are too large to hash
    KILN_FIELDS(files, present, absent, tools, uncacheable)
};

} // namespace kiln
