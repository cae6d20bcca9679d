#pragma once

#include <string>
#include <string_view>

namespace jitsight::fuzzing {

// A recording with a few records or fields changed, and with right lengths and checksums. Changes
// to its bytes alone would end at the first checksum.
std::string mutate_recording(std::string_view recording, unsigned seed);

}  // namespace jitsight::fuzzing
