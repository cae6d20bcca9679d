#include "analysis/core/proportion.h"

#include <gtest/gtest.h>

#include <random>

namespace jitsight::analysis {
namespace {

Proportion of_equal_weights(int hits, int all) {
  Proportion proportion;
  for (int i = 0; i < all; ++i) proportion.add(3, i < hits);
  return proportion;
}

// Wilson's ends are the roots t of (p - t)^2 = z^2 t (1 - t) / n. At p = 0 that is z^2 / (n + z^2).
TEST(Proportion, EqualWeightsGiveTheFartherEndOfWilsonsInterval) {
  EXPECT_NEAR(of_equal_weights(81, 263).margin(), 0.3662 - 81.0 / 263, 1e-4);
  EXPECT_NEAR(of_equal_weights(0, 20).margin(), 0.1611, 1e-4);
  EXPECT_NEAR(of_equal_weights(20, 20).margin(), 0.1611, 1e-4);
}

TEST(Proportion, NoObservationsLeaveEverythingOpen) {
  EXPECT_EQ(Proportion().value(), 0);
  EXPECT_EQ(Proportion().margin(), 1);
}

// One sampled access in twenty gets a verdict if it is wasted, and that weighs twenty.
TEST(Proportion, TheMarginCoversTheTruthWhenHitsAreRareAndHeavy) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr double truth = 0.3;
  int covered = 0;
  for (int run = 0; run < 1000; ++run) {
    Proportion proportion;
    for (int i = 0; i < 2000; ++i) {
      const bool hit = std::bernoulli_distribution(truth)(random);
      if (!hit || random() % 20 == 0) proportion.add(hit ? 20 : 1, hit);
    }
    covered += std::abs(proportion.value() - truth) <= proportion.margin();
  }
  EXPECT_GE(covered, 940);
}

}  // namespace
}  // namespace jitsight::analysis
