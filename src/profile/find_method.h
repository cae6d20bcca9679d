#pragma once

#include <string>

#include "profile/profile.h"

namespace jitsight::profile {

// The one name among the profile's methods that `typed` matches, as `matching_methods` reads it.
// Overloads count as one. If there is none, or several, the Error lists the nearest. `what` is
// "sampled method", for example.
std::string find_method(const Profile& profile, const std::string& typed, const std::string& what);

}  // namespace jitsight::profile
