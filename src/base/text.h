#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitsight {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string_view base_name(std::string_view path);

// The parts between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

// Makes a name from the profiled program safe for a terminal and for line-based formats, by
// replacing control characters and line separators with '?'.
std::string printable(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

inline bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](std::string_view end) { return text.ends_with(end); });
}

inline std::string in_quotes(std::string_view text) { return "'" + printable(text) + "'"; }

template <typename T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace jitsight
