// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "protocol/events.h"

namespace jitsight {

std::string grouped(std::uint64_t number);                        // "1,234"
std::string counted(std::uint64_t count, std::string_view noun);  // "2 samples"

// "12.3%". It is "0.0%" and "100.0%" only if that is exact.
std::string percent(std::uint64_t part, std::uint64_t whole);
std::string rough_percent(double share);  // From 0 to 1.
std::string rough_duration(double seconds);

// An estimate has no more than three digits that mean anything.
std::uint64_t rounded(std::uint64_t count);

// "340.0 us"
std::string describe_length(double seconds);
inline std::string describe_length(Nanos length) { return describe_length(to_seconds(length)); }

// "1,234", "1.2 MiB" or "340.0 ms".
std::string describe_weight(std::uint64_t weight, WeightUnit unit);

}  // namespace jitsight
