#pragma once

#include <string>

namespace jitsight::exports {

// A quoted JSON string. It is here so that only one file compiles the JSON library.
std::string json_string(const std::string& text);

}  // namespace jitsight::exports
