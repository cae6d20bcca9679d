// Reads the collapsed stacks of any profiler: "root;caller;leaf 12" on each line.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace jitsight::profile {

constexpr std::size_t max_collapsed_line_bytes = 16 << 20, max_collapsed_frames = 50'000'000;

// Such an event has no times, states or interval, and nobody knows what it lost.
inline bool is_collapsed(const Event& event) { return event.sampler == "collapsed"; }

// Whether its numbers are too large to be counts of samples, as bytes, cycles and times are.
bool has_scaled_weights(const Event& event);

// `start` has been read from `fd` already. A file does not say what it measures, so the caller
// names the event. Throws at the first bad line.
Profile read_collapsed(int fd, std::string start, const std::string& path, std::string_view event);

// Before and after, from lines such as "root;leaf 10 30".
std::array<Profile, 2> read_collapsed_sides(int fd, std::string start, const std::string& path,
                                            std::string_view event);

}  // namespace jitsight::profile
