#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight::program {

// A longer line is cut, and ends in "...".
constexpr std::size_t max_line_bytes = 200;

// The lines of a source file as javac counts them, with tabs expanded and no trailing space. The
// bytes are otherwise those of the file, so they need not be UTF-8 or safe to print.
std::vector<std::string> split_source_lines(std::string_view bytes);

// "java.util", or "" for a file that declares none.
std::string declared_package(const std::vector<std::string>& lines);

}  // namespace jitsight::program
