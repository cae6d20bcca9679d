// What this machine and a JVM let jitsight do. Each answer comes from trying, where that is
// harmless.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "control/process/process.h"
#include "protocol/settings.h"

namespace jitsight::control {

enum class Answer : std::uint8_t { yes, no, unknown };

struct Check {
  std::string subject;
  Answer answer;
  std::string detail;    // What was found, and what follows from it.
  std::string remedy{};  // For a lack.
};

// For the user who runs this.
std::vector<Check> check_machine();

// Sends it no signal. Throws if the process has ended.
std::vector<Check> check_jvm(const Process& process);

// Throws if a JVM that this process starts could not record what the settings ask for.
void check_can_sample(const Settings& settings);

}  // namespace jitsight::control
