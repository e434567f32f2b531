// The first pass over a manifest: one `stat` for each dependency. It is most of the time of a hit.
#pragma once

#include "cache/manifest.hpp"

namespace kiln {

struct Doubt {
    std::size_t folder;
    std::size_t dependency;
};

/// The dependencies that a `stat` does not confirm. If that is taking long, other threads help.
/// Nobody waits for them, so they may hold on to the manifest for a moment after this returns.
std::vector<Doubt> survey(const ManifestPtr& manifest, const std::string& directory);

} // namespace kiln
