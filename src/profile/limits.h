// Stacks share their callers and their places, so a small file can stand for a vast number of
// frames.
#pragma once

#include <string>

#include "profile/profile.h"

namespace jitsight::profile {

// Throws if the reports could not unfold these stacks in a bounded time and memory.
void check_stack_limits(const Profile& profile, const std::string& path);

}  // namespace jitsight::profile
