// Sets a method's share as the program normally runs beside its share when it is not inlined.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/core/report.h"

namespace jitsight::analysis {

// Of the samples that have a Java frame, those that hold a method.
struct MeasuredShare {
  double value = 0;
  double margin = 1;   // The half-width of the 95% interval.
  double inlined = 0;  // The part of `value` in which the method is inlined.
};

// Both read the profile's first event.
MeasuredShare measure_share(const profile::Profile& profile, const std::string& method);
std::uint64_t count_java_samples(const profile::Profile& profile);

enum class Outcome : std::uint8_t { confirmed, higher, lower, inconclusive };

struct Judgement {
  Outcome outcome;
  std::string reason;
};

Judgement judge(const MeasuredShare& normal, const MeasuredShare& uninlined);

// The inlined methods with the most repaired and doubtful time, most first.
std::vector<std::string> choose_suspects(const Report& unrepaired, const Report& repaired);

struct VerifiedMethod {
  std::string name;
  MeasuredShare unrepaired, normal, uninlined;
  Judgement judgement;
};

struct Verification {
  recording::Process process;
  std::uint64_t normal_samples = 0, uninlined_samples = 0;
  std::vector<VerifiedMethod> methods{};
  std::vector<profile::Warning> warnings{};
};

}  // namespace jitsight::analysis
