// nvlink's options about warnings, which nvJitLink lacks. This is pure.
#pragma once

#include "link/link.hpp"

namespace kiln {

bool is_about_warnings(std::string_view option);

/// Does to the log of a link that succeeded what those options ask. Throws JITKILN_ERROR_LINK if
/// they make a warning an error.
std::string apply_warning_options(const LinkRequest& request, std::string_view log);

} // namespace kiln
