// Fatbins: a header, then one entry for each format and architecture.
#pragma once

#include "image/bytes.hpp"
#include "image/units.hpp"

namespace kiln {

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

/// The entries of each fatbin in `bytes`: a host linker puts several end to end.
std::vector<std::vector<PackedCode>> read_fatbins(const Bytes& bytes);

/// The plain cubin or PTX of an entry. For LTO-IR it is a fatbin with that one entry.
std::string unpack_fatbin_entry(const Bytes& entry);

/// The options that nvcc left for whoever generates machine code from an entry, if there are any.
std::optional<std::string_view> fatbin_entry_options(const Bytes& entry);

} // namespace kiln
