#pragma once

#include <array>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "recording/reader.h"

namespace jitsight::profile {

// What a cut or damaged recording lacks becomes [unknown] or [broken: ...], with a warning.
Profile from_recording(recording::Contents contents, const std::string& path);

// Reads recordings, or files of collapsed stacks, and merges them. The latter name no event.
Profile load(const std::vector<std::string>& paths, std::string_view collapsed_event = "cpu");

// From one file of collapsed stacks that has two counts on each line.
std::array<Profile, 2> load_sides(const std::string& path, std::string_view event);

}  // namespace jitsight::profile
