#pragma once

#include <string>

#include "profile/profile.h"
#include "recording/reader.h"

namespace jitsight::profile {

// What a cut or damaged recording lacks becomes [unknown] or [broken: ...], with a warning.
Profile from_recording(recording::Contents contents, const std::string& path);

}  // namespace jitsight::profile
