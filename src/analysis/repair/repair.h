// Moves the samples in compiled code to the bytecodes that explain their instructions.
#pragma once

#include "profile/profile.h"

namespace jitsight::analysis {

// Adds a place for each one that it changes, and a stack where the old one may still be in use.
void repair_blame(profile::Profile& profile);

}  // namespace jitsight::analysis
