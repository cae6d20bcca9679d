#pragma once

#include <span>

#include "profile/profile.h"

namespace jitsight::profile {

// Gives each hold the samples that its two threads had at that tick, and adds it to `wall`. The
// thread ids are those of the profile. A holder that has no such sample gets the empty stack.
void add_holds(Event& event, std::span<const recording::Hold> holds);

}  // namespace jitsight::profile
