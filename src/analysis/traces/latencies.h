// The lengths of one method's calls.
#pragma once

#include <map>

#include "profile/profile.h"

namespace jitsight::analysis {

// A bucket is 3% wide, and the slow calls may all lie in one. So within a bucket, the calls are
// taken to be spread like those of them whose exact lengths are known.
class Latencies {
 public:
  Latencies(const profile::Traced& traced, std::vector<Nanos> exact);

  // The length of the call that has this share of the calls below it.
  Nanos percentile(double share) const;

  struct Tail {
    double calls = 0, mean_seconds = 0;
  };
  Tail from(Nanos length) const;

  std::uint64_t started = 0, timed = 0, ended = 0;
  Nanos longest{};
  std::map<std::uint16_t, std::uint64_t> buckets;

 private:
  std::span<const Nanos> exact_in(std::size_t bucket) const;
  Nanos end_of(std::size_t bucket) const;

  std::vector<Nanos> exact_;  // In order.
};

}  // namespace jitsight::analysis
