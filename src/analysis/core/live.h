// How much `live` knows: which collections it saw, and whether one examined every object.
#pragma once

#include <string>

#include "profile/profile.h"

namespace jitsight::analysis {

// False if some of its objects have only outlived young collections, and so may be garbage.
inline bool is_examined(const profile::Event& live) { return live.count("unexamined") == 0; }

// "14 collections, 1 of them full, and then a concurrent cycle that jitsight asked for"
std::string describe_collections(const profile::Event& live);

void warn_about_live(profile::Profile& profile);

}  // namespace jitsight::analysis
