#include "analysis/annotate/verification.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using recording::PlaceKind;

// 10,000 samples, one each millisecond. `is_hit` says which are in App.inner, inlined in App.outer.
template <typename IsHit>
tests::Recorded loop(IsHit is_hit) {
  tests::Recorded recorded;
  const MethodId outer = recorded.method("outer");
  const PlaceId alone = recorded.place({.kind = PlaceKind::c2, .scopes = {{outer, 0}}});
  const PlaceId inner = recorded.place(
      {.kind = PlaceKind::c2, .scopes = {{outer, 0}, {recorded.method("inner"), 0}}});
  for (int i = 0; i < 10'000; ++i) {
    recorded.sample({is_hit(i) ? inner : alone},
                    {.time = std::chrono::milliseconds(i), .weight = 1, .state = {}});
  }
  return recorded;
}

TEST(Verification, TheSharesLeaveOutThreadsThatRunNoJava) {
  tests::Recorded recorded = loop([](int i) { return i % 4 == 0; });
  recorded.sample({recorded.function(recording::LibraryKind::vm, "compile")}, 10'000);
  const MeasuredShare share = measure_share(recorded.load(), "App.inner");
  EXPECT_EQ(count_java_samples(recorded.load()), 10'000);
  EXPECT_DOUBLE_EQ(share.value, 0.25);
  EXPECT_NEAR(share.margin, 1.96 * std::sqrt(0.25 * 0.75 / 10'000), 0.0005);
  EXPECT_EQ(share.inlined, 1);
  EXPECT_EQ(measure_share(recorded.load(), "App.outer").inlined, 0);
}

TEST(Verification, AMethodThatRunsInOnePhaseHasAWideMargin) {
  const MeasuredShare share =
      measure_share(loop([](int i) { return i < 5000; }).load(), "App.inner");
  EXPECT_DOUBLE_EQ(share.value, 0.5);
  // Five slices of 1 and five of 0 have a standard error of 1/6.
  EXPECT_NEAR(share.margin, 2.262 / 6, 0.001);
}

TEST(Verification, AVerdictNeedsMoreThanNoiseAndTheCostOfACall) {
  EXPECT_EQ(judge({0.90, 0.01}, {0.82, 0.01}).outcome, Outcome::confirmed);
  EXPECT_EQ(judge({0.90, 0.01}, {0.75, 0.01}).outcome, Outcome::lower);
  EXPECT_EQ(judge({0.00, 0.01}, {0.80, 0.01}).outcome, Outcome::higher);
  EXPECT_EQ(judge({0.02, 0.003}, {0.06, 0.005}).outcome, Outcome::higher);
  EXPECT_EQ(judge({0.90, 0.10}, {0.75, 0.10}).outcome, Outcome::inconclusive);
  EXPECT_EQ(judge({0.13, 0.02}, {0.05, 0.055}).outcome, Outcome::inconclusive);
  EXPECT_EQ(judge({0.002, 0.002}, {0.002, 0.002}).outcome, Outcome::inconclusive);
}

TEST(Verification, AMethodThatStayedInlinedOrNeverRanProvesNothing) {
  EXPECT_EQ(judge({0.5, 0.01}, {0.5, 0.01, 1}).outcome, Outcome::inconclusive);
  EXPECT_EQ(judge({0, 0.001}, {0, 0.001}).outcome, Outcome::inconclusive);
}

}  // namespace
}  // namespace jitsight::analysis
