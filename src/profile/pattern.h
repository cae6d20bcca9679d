#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::profile {

// For each thread or method, whether any of the globs matches it. A method matches by its name or
// its signature, whole or from after a '.' or "::" on. A glob that matches nothing as it is
// written is tried again without regard to letter case, and with '/' read as '.'.
std::vector<bool> matching_threads(const Profile& profile, const std::vector<std::string>& globs);
std::vector<bool> matching_methods(const Profile& profile, const std::vector<std::string>& globs);
std::vector<bool> matching_span_names(const Profile& profile,
                                      const std::vector<std::string>& globs);

}  // namespace jitsight::profile
