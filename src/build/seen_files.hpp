#pragma once

#include "base/reads.hpp"

#include <optional>
#include <unordered_map>

namespace kiln {

/// What some steps have seen of the disk, so that one that saw anything else is noticed.
class SeenFiles {
public:
    /// If any of the steps differs from the others or from those before, this adds nothing and
    /// tells how, as in "the header 'a.h' has changed".
    std::optional<std::string> add(const std::vector<Reads>& steps);

private:
    struct File {
        bool exists = false;
        std::optional<Digest> content;
    };

    std::unordered_map<std::string, File> files_;
};

} // namespace kiln
