// Operations that narrow a profile. Shares are then of the samples that remain.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::profile {

enum class State : std::uint8_t { running, waiting, java, native, vm, blocked };

State parse_state(std::string_view text);
std::string_view name_of(State state);

// From `from` up to, and not including, `to`.
struct Period {
  std::optional<Nanos> from{}, to{};
};

// One span must pass them all. An open span is never under a length.
struct SpanFilter {
  bool selects() const { return !names.empty() || over || under; }

  std::vector<std::string> names{};
  std::optional<Nanos> over{}, under{};
};

// A sample must pass every list that is not empty, and passes one by matching any entry.
struct Filter {
  std::vector<std::string> threads{};
  std::vector<State> states{};
  std::vector<std::string> include{}, exclude{};
  SpanFilter spans{};
};

// In the order given. "waste" names the three waste events. Throws if the profile lacks one.
void keep_events(Profile& profile, const std::vector<std::string>& names);

void keep_period(Profile& profile, Period period);

void keep_matching(Profile& profile, const Filter& filter);

// Leaves the time of inlined methods with the compiled method that holds them.
void drop_inlined_frames(Profile& profile);

}  // namespace jitsight::profile
