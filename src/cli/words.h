// jitsight's own words to the user, which go to standard error.
#pragma once

#include <string>
#include <string_view>

namespace jitsight::cli {

void print_note(std::string_view text);

// A path as it has to be typed in a shell.
std::string shell_word(const std::string& path);

}  // namespace jitsight::cli
