// Reads the collapsed stacks of any profiler: "root;caller;leaf 12" on each line.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace jitsight::import {

constexpr std::size_t max_collapsed_line_bytes = 16 << 20, max_collapsed_frames = 50'000'000;

// `start` has been read from `fd` already. A file does not say what it measures, so the caller
// names the event. Throws at the first bad line.
profile::Profile read_collapsed(int fd, std::string start, const std::string& path,
                                std::string_view event);

// Before and after, from lines such as "root;leaf 10 30".
std::array<profile::Profile, 2> read_collapsed_sides(int fd, std::string start,
                                                     const std::string& path,
                                                     std::string_view event);

}  // namespace jitsight::import
