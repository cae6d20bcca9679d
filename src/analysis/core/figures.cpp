#include "analysis/core/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/core/summary.h"

namespace jitsight {

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string percent(std::uint64_t part, std::uint64_t whole) {
  std::string text = fmt::format("{:.1f}%", 100 * analysis::share(part, whole));
  if (text == "0.0%" && part > 0) return "<0.1%";
  if (text == "100.0%" && part < whole) return ">99.9%";
  return text;
}

std::string rough_duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1000 * seconds) : fmt::format("{:.1f} s", seconds);
}

std::string rough_percent(double share) {
  constexpr double parts = 1e9;
  return percent(std::llround(share * parts), std::llround(parts));
}

std::uint64_t rounded(std::uint64_t count) {
  std::uint64_t step = 1;
  while (count / step >= 1000) step *= 10;
  return (count + step / 2) / step * step;
}

std::string describe_length(double seconds) {
  return describe_weight(std::uint64_t(std::clamp(seconds, 0.0, 1e9) * 1e9),
                         WeightUnit::nanoseconds);
}

std::string describe_weight(std::uint64_t weight, WeightUnit unit) {
  if (unit == WeightUnit::samples) return grouped(weight);
  const bool is_size = unit == WeightUnit::bytes;
  const auto names =
      is_size ? std::array{"B", "KiB", "MiB", "GiB"} : std::array{"ns", "us", "ms", "s"};
  const double step = is_size ? 1024 : 1000;
  auto value = double(weight);
  std::size_t power = 0;
  for (; value >= step && power + 1 < names.size(); ++power) value /= step;
  return fmt::format("{:.{}f} {}", value, power == 0 ? 0 : 1, names[power]);
}

}  // namespace jitsight
