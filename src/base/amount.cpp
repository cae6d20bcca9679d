#include "base/amount.h"

#include <algorithm>

#include "base/text.h"

namespace jitsight {

constexpr std::string_view multiples = "kmg";

std::optional<std::uint64_t> parse_amount(std::string_view text, std::uint64_t kilo) {
  const std::string lower = lower_case(trim(text));
  const std::size_t digits = std::min(lower.size(), lower.find_first_not_of("0123456789"));
  auto amount = parse_integer<std::uint64_t>(std::string_view(lower).substr(0, digits));
  std::string_view suffix = trim(std::string_view(lower).substr(digits));
  if (!amount) return std::nullopt;
  if (const auto power = suffix.empty() ? suffix.npos : multiples.find(suffix[0]);
      power != suffix.npos) {
    for (std::size_t i = 0; i <= power; ++i) amount = std::min(*amount, UINT64_MAX / kilo) * kilo;
    suffix.remove_prefix(1);
  }
  return suffix.empty() || (kilo == 1024 && (suffix == "b" || suffix == "ib")) ? amount
                                                                               : std::nullopt;
}

std::string format_size(std::uint64_t bytes) {
  std::string suffix;
  for (const char multiple : multiples) {
    if (bytes % 1024 != 0) break;
    bytes /= 1024;
    suffix = multiple;
  }
  return std::to_string(bytes) + suffix;
}

}  // namespace jitsight
