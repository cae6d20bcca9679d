#pragma once

#include <vector>

#include "profile/profile.h"

namespace jitsight::profile {

// Joins one or more profiles. Where an event was sampled at different intervals, weights are
// rescaled to the shortest, so that a second counts the same in each, and a warning says so.
// Throws if a waste event is weighted by time in one and by accesses in another.
Profile merge(std::vector<Profile> profiles);

}  // namespace jitsight::profile
