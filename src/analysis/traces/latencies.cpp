#include "analysis/traces/latencies.h"

#include <algorithm>
#include <cmath>

namespace jitsight::analysis {

using recording::buckets::start_of;

Latencies::Latencies(const profile::Traced& traced, std::vector<Nanos> exact)
    : exact_(std::move(exact)) {
  std::ranges::sort(exact_);
  for (const recording::Calls& calls : traced.calls) {
    started += calls.started;
    timed += calls.timed;
    longest = std::max(longest, calls.longest);
    for (const auto [bucket, count] : calls.ended) {
      if (count > 0) buckets[bucket] += count;
      ended += count;
    }
  }
  timed = std::min(timed, started);
}

std::span<const Nanos> Latencies::exact_in(std::size_t bucket) const {
  return {std::ranges::lower_bound(exact_, start_of(bucket)),
          std::ranges::lower_bound(exact_, start_of(bucket + 1))};
}

Nanos Latencies::end_of(std::size_t bucket) const {
  return std::clamp(longest, start_of(bucket), start_of(bucket + 1));
}

Nanos Latencies::percentile(double share) const {
  double rank = std::min(std::floor(share * double(ended)), double(ended) - 1);
  for (const auto& [bucket, count] : buckets) {
    if (rank >= double(count)) {
      rank -= double(count);
      continue;
    }
    const double place = (rank + 0.5) / double(count);
    const auto exact = exact_in(bucket);
    if (!exact.empty())
      return std::min(exact[std::size_t(place * double(exact.size()))], end_of(bucket));
    return start_of(bucket) +
           Nanos(std::int64_t(place * double((end_of(bucket) - start_of(bucket)).count())));
  }
  return {};
}

Latencies::Tail Latencies::from(Nanos length) const {
  double calls = 0, seconds = 0;
  for (const auto& [bucket, count] : buckets) {
    const Nanos start = std::max(start_of(bucket), length), end = end_of(bucket);
    if (start > end) continue;
    const auto exact = exact_in(bucket);
    const double part =
        start == start_of(bucket) ? 1
        : exact.empty()
            ? to_seconds(end - start) / to_seconds(end - start_of(bucket))
            : double(exact.end() - std::ranges::lower_bound(exact, length)) / double(exact.size());
    calls += part * double(count);
    seconds += part * double(count) * to_seconds(start + end) / 2;
  }
  return {calls, calls > 0 ? seconds / calls : 0};
}

}  // namespace jitsight::analysis
