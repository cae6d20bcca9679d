#pragma once

#include <cstdint>

#include "profile/profile.h"

namespace jitsight::fuzzing {

// Does what one of the commands that read profiles would do. The bits of `choices` pick the
// command, the format and the options. Throws an Error where the command would refuse, and a
// std::logic_error if the profile breaks a promise of profile.h.
void use_profile(profile::Profile profile, std::uint32_t choices);

}  // namespace jitsight::fuzzing
