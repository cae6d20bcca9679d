#include "base/time.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace jitsight {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view suffix;
  Nanos length;
};

constexpr auto units = std::to_array<Unit>({{"h", 1h},
                                            {"m", 1min},
                                            {"min", 1min},
                                            {"s", 1s},
                                            {"sec", 1s},
                                            {"", 1s},
                                            {"ms", 1ms},
                                            {"us", 1us},
                                            {"µs", 1us},
                                            {"ns", 1ns}});
constexpr Nanos longest = 24h * 3650;

// By hand, because strtod follows the locale, which belongs to the application.
std::optional<double> parse_decimal(std::string_view text) {
  const std::size_t point = text.find('.');
  const std::string_view decimals = point == std::string_view::npos ? "" : text.substr(point + 1);
  const auto digits = parse_integer<std::uint64_t>(std::string(text.substr(0, point)) += decimals);
  if (!digits) return std::nullopt;
  double divisor = 1;
  for (std::size_t i = 0; i < decimals.size(); ++i) divisor *= 10;
  return static_cast<double>(*digits) / divisor;
}

}  // namespace

Nanos parse_duration(std::string_view text, std::string_view what) {
  const std::string lower = lower_case(trim(text));
  const std::size_t digits = std::min(lower.size(), lower.find_first_not_of("0123456789."));
  const auto number = parse_decimal(std::string_view(lower).substr(0, digits));
  const auto* unit =
      std::ranges::find(units, trim(std::string_view(lower).substr(digits)), &Unit::suffix);
  if (!number || unit == units.end()) {
    throw Error(std::string(what) + ": " + in_quotes(text) +
                " is not a time. Write it like 500us, 1ms, 30s or 5m.");
  }
  const double nanos = *number * static_cast<double>(unit->length.count());
  if (nanos > static_cast<double>(longest.count())) {
    throw Error(std::string(what) + ": " + in_quotes(text) + " is over the limit of ten years.");
  }
  return std::chrono::round<Nanos>(std::chrono::duration<double, std::nano>(nanos));
}

std::string format_duration(Nanos duration) {
  if (duration == 0ns) return "0s";
  const auto* unit =
      std::ranges::find_if(units, [&](const Unit& u) { return duration % u.length == 0ns; });
  return std::to_string(duration / unit->length) + std::string(unit->suffix);
}

std::string local_time(const char* format) {
  const std::time_t seconds = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), format, ::localtime_r(&seconds, &parts));
  return text.data();
}

}  // namespace jitsight
