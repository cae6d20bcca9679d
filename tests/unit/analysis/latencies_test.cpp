#include "analysis/traces/latencies.h"

#include <rapidcheck.h>

#include "support/checks.h"

namespace jitsight::tests {
namespace {

using analysis::Latencies;
using namespace std::chrono_literals;
namespace buckets = recording::buckets;

profile::Traced traced_with(const std::vector<Nanos>& lengths) {
  profile::Traced traced;
  for (const Nanos length : lengths)
    traced.calls.push_back({{}, {}, 1, 1, length, {{std::uint16_t(buckets::of(length)), 1}}});
  return traced;
}

// From a nanosecond to an hour, evenly by their logarithm.
Nanos any_length() {
  return Nanos(*rc::gen::inRange<std::int64_t>(1, 4000) << *rc::gen::inRange(0, 31));
}

TEST(Buckets, ALengthLiesInItsBucketWhichIsAtMostAThirtySecondOfIt) {
  EXPECT_TRUE(rc::check([] {
    const Nanos length = any_length();
    const Nanos start = buckets::start_of(buckets::of(length)),
                end = buckets::start_of(buckets::of(length) + 1);
    RC_ASSERT(start <= length && length < end);
    RC_ASSERT(end - start <= std::max(length / 32, 1ns));
  }));
  EXPECT_EQ(buckets::of(-1s), 0U);
  EXPECT_EQ(buckets::of(Nanos::max()), buckets::count - 1);
}

TEST(Latencies, APercentileIsWithinABucketOfTheSortedCallsAndExactIfTheyAreKnown) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Nanos> lengths(*rc::gen::inRange(1, 300));
    std::ranges::generate(lengths, any_length);
    const profile::Traced traced = traced_with(lengths);
    std::ranges::sort(lengths);
    for (const double share : {0.5, 0.99}) {
      const Nanos truth = lengths[std::size_t(share * double(lengths.size()))];
      RC_ASSERT(std::chrono::abs(Latencies(traced, {}).percentile(share) - truth) <= truth / 32);
      RC_ASSERT(Latencies(traced, lengths).percentile(share) == truth);
    }
  }));
}

TEST(Latencies, TheTailHasTheCallsFromALengthUp) {
  std::vector<Nanos> lengths(98, 1ms);
  lengths.insert(lengths.end(), {40ms, 60ms});
  const auto tail = Latencies(traced_with(lengths), {}).from(10ms);
  EXPECT_EQ(tail.calls, 2);
  EXPECT_NEAR(tail.mean_seconds, 0.05, 0.05 / 32);
}

}  // namespace
}  // namespace jitsight::tests
