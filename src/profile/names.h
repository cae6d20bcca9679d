// Turns the names in a recording into those that people read.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace jitsight::profile {

// A longer text is cut, and ends in "...".
constexpr std::size_t max_name_bytes = 4096;

// Valid UTF-8 from UTF-8 or the JVM's modified UTF-8. Control characters and bad bytes become '?'.
std::string clean_text(std::string_view bytes);

// The same, and ';', which separates frames, becomes ':'.
std::string clean_frame(std::string_view bytes);

// "Foo$$Lambda$12+0x0000000800c01000" becomes "Foo$$Lambda", so that equal stacks merge.
std::string java_class_name(std::string_view internal_name);

// "[Ljava/lang/String;" becomes "java.lang.String[]". What follows the descriptor stays.
std::string java_type_name(std::string_view descriptor);

Method java_method(const recording::Method& method);

Method native_function(const std::string& symbol, std::string_view library);

}  // namespace jitsight::profile
