// The options that make a recording fit to be left running.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace jitsight {

struct Limits {
  static constexpr std::uint64_t default_max_memory = 128 << 20;

  // False if `option` is none of these. Throws on a bad value.
  bool set(const std::string& option, std::string_view value);
  void check() const;

  // Each with a comma before it.
  std::string to_options() const;

  std::optional<Nanos> rotate;
  std::optional<std::uint64_t> keep;
  std::uint64_t max_memory = default_max_memory;
};

}  // namespace jitsight
