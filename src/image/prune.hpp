// Taking variables that nothing can reach out of a cubin.
#pragma once

#include "image/reflection.hpp"

#include <set>

namespace kiln {

/// NVRTC makes a variable of every constexpr that it meets, which is over 800 for a CUB kernel, and
/// the driver takes microseconds to load each. This blanks the symbols of those that `ptx`, from
/// which the complete `cubin` was made, only defines, unless they are `listed` for the host to
/// find. Nothing moves, and the code is not touched. A cubin of a form that is not known stays as
/// it is.
Blob drop_unused_variables(const Image& cubin, std::string_view ptx,
                           const std::vector<SymbolInfo>& listed);

/// The lowered names of those global variables in namespaces and classes that `ptx` only defines,
/// and offers to no other source. No kernel can see what they hold.
std::set<std::string> unused_variables(std::string_view ptx,
                                       const std::vector<SymbolInfo>& symbols);

} // namespace kiln
