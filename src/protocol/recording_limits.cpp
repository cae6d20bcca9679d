#include "protocol/recording_limits.h"

#include "base/amount.h"
#include "base/error.h"
#include "base/text.h"

namespace jitsight {
namespace {

using namespace std::chrono_literals;

std::uint64_t parse_limit(std::string_view text, const std::string& what, std::uint64_t least) {
  constexpr std::uint64_t most = std::uint64_t{1} << 46;
  const auto bytes = parse_amount(text, 1024);
  if (!bytes) {
    throw Error(what + ": " + in_quotes(text) +
                " is not a size. Write a whole number and a unit, like 500m or 2g.");
  }
  if (*bytes < least || *bytes > most) {
    throw Error(what + ": " + in_quotes(text) + " is outside the limits, which are " +
                format_size(least) + " and " + format_size(most) + ". A bare number is bytes.");
  }
  return *bytes;
}

}  // namespace

bool Limits::set(const std::string& option, std::string_view value) {
  if (option == "rotate") {
    rotate = parse_duration(value, option);
    if (rotate < 100ms) {
      throw Error("rotate: " + in_quotes(value) + " is under the limit of 100ms. Try 1m.");
    }
  } else if (option == "keep") {
    keep = parse_limit(value, option, 256 << 10);
  } else if (option == "max-memory") {
    max_memory = parse_limit(value, option, 8 << 20);
  } else {
    return false;
  }
  return true;
}

void Limits::check() const {
  if (!keep || rotate) return;
  throw Error(
      "keep deletes the oldest of several files, so it needs rotate too. Add --rotate 1m, or "
      "rotate=1m under -agentpath.");
}

std::string Limits::to_options() const {
  std::string options;
  if (rotate) options += ",rotate=" + format_duration(*rotate);
  if (keep) options += ",keep=" + format_size(*keep);
  if (max_memory != default_max_memory) options += ",max-memory=" + format_size(max_memory);
  return options;
}

}  // namespace jitsight
