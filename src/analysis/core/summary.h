// How good the samples of an event are, and whose time they show.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

// Every sample is one of these. `kernel` is the application's time there: that of JIT and GC
// threads stays with them.
enum class Activity : std::uint8_t { application, jit, gc, kernel, vm, profiler, waiting };
constexpr std::size_t activity_count = raw(Activity::waiting) + 1;

struct ActivityName {
  std::string_view key, title;
};
constexpr std::array<ActivityName, activity_count> activity_names{{{"application", "application"},
                                                                   {"jit", "JIT"},
                                                                   {"gc", "GC"},
                                                                   {"kernel", "kernel"},
                                                                   {"vm", "other VM"},
                                                                   {"profiler", "jitsight"},
                                                                   {"waiting", "waiting"}}};

struct SampleCounts {
  std::uint64_t samples = 0, broken = 0, partial = 0, truncated = 0, unnamed = 0, coarse = 0;
};

// Weights, in the unit of the event.
struct Summary {
  std::uint64_t samples = 0, broken = 0, partial = 0, truncated = 0, unnamed = 0, coarse = 0;
  std::array<std::uint64_t, activity_count> activities{};
  SampleCounts taken{};  // The same in samples, whatever the unit.
};

// One for each event.
std::vector<Summary> summarize(const profile::Profile& profile);

inline double share(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : double(part) / double(whole);
}

}  // namespace jitsight::analysis
