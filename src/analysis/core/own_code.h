// Tells the user's own code from the libraries and the JDK. docs/findings.md gives the rules.
#pragma once

#include "profile/profile.h"

namespace jitsight::analysis {

struct OwnCode {
  enum class Basis : std::uint8_t { option, origin, main_class, assumed };

  Basis basis = Basis::assumed;
  std::vector<std::string> packages;  // Without those inside another. Sorted.
};

std::string_view name_of(OwnCode::Basis basis);

// Sets `is_own` in the profile's methods. Throws if there are `globs`, and none matches.
OwnCode mark_own_code(profile::Profile& profile, const std::vector<std::string>& globs);

// One sentence.
std::string describe(const OwnCode& own);

}  // namespace jitsight::analysis
