// Tells compilers that are warming up from those whose work is being thrown away.
#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace jitsight::analysis {

// For an event in which the compilers took `jit_seconds`: the evidence that they get nowhere.
std::optional<std::string> find_recompiling(const profile::Profile& profile,
                                            const profile::Event& event, double jit_seconds);

}  // namespace jitsight::analysis
