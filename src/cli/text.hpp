// Reports as tables, for people.
#pragma once

#include "report.hpp"

namespace cli {

std::string binary_text(const jitkiln::Binary& binary, BlockShape block, bool with_types);
std::string machine_text(const Machine& machine);
std::string cache_text(const jitkiln::CacheInfo& cache, std::uint64_t removed_entries);

} // namespace cli
