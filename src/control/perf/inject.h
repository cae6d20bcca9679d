// `perf inject --jit` writes files beside each jitdump that a recorded process has mapped, and
// follows links as it does. So it must have no more rights than that process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/process/process.h"

namespace jitsight::control {

struct InjectPlan {
  bool is_safe = true;
  std::optional<User> user;  // Who must run it, unless we may.
};

// It is not safe for a JVM in a container, or for the JVMs of several users.
InjectPlan plan_inject(const std::vector<Process>& jvms, bool starts_more);

// Both files are in a folder that only we can enter. Throws if perf fails.
void inject_jitdumps(const std::string& input, const std::string& output,
                     const std::optional<User>& user);

}  // namespace jitsight::control
