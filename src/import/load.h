// Reads the files that the user names, whatever their format.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace jitsight::import {

// Merges them. `unnamed_event` is for a format that does not say what it measures.
profile::Profile load(const std::vector<std::string>& paths,
                      std::string_view unnamed_event = "cpu");

// From one file of collapsed stacks that has two counts on each line.
std::array<profile::Profile, 2> load_sides(const std::string& path, std::string_view event);

}  // namespace jitsight::import
