// The options that a user gives the link, written for nvJitLink or for nvlink. This is pure.
#pragma once

#include "link/link.hpp"

namespace kiln {

/// Spells the options as nvJitLink does, keeps the last of repeats, takes out -lto, and refuses
/// those that would undo what a link promises.
LinkRequest with_checked_options(LinkRequest request);

/// Whether it is one of nvlink's options about warnings, which nvJitLink lacks.
bool is_about_warnings(std::string_view option);

/// Does to the log of a link that succeeded what those options ask. Throws JITKILN_ERROR_LINK if
/// they make a warning an error.
std::string apply_warning_options(const LinkRequest& request, std::string_view log);

} // namespace kiln
