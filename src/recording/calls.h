// The records of traced calls.
#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"

namespace jitsight::recording {

// Names are as in `Method`.
struct TracedMethod {
  TracedId id{};
  std::string holder, name, descriptor;
};

// Lengths of time, with 32 buckets for each doubling. The last holds all from about 20 hours on.
namespace buckets {

constexpr std::size_t count = 42 * 32;

constexpr std::size_t of(Nanos length) {
  const auto nanos = std::uint64_t(std::max<std::int64_t>(length.count(), 0));
  const std::size_t shift = std::bit_width(nanos >> 6);
  return std::min(32 * shift + (nanos >> shift), count - 1);
}

constexpr Nanos start_of(std::size_t bucket) {
  const std::size_t shift = std::max<std::size_t>(bucket / 32, 1) - 1;
  return Nanos((bucket - 32 * shift) << shift);
}

}  // namespace buckets

struct BucketCount {
  std::uint16_t bucket;
  std::uint64_t calls;
};

// The calls of one method since its last such record.
struct Calls {
  TracedId method{};
  Nanos time{};               // The middle of that period.
  std::uint64_t started = 0;  // All of them.
  std::uint64_t timed = 0;    // Those of them for which the clock was read.
  Nanos longest{};
  std::vector<BucketCount> ended{};  // A timed call also counts for those that it stands for.
};

}  // namespace jitsight::recording
