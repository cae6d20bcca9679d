// Recordings are drawn from known shares with a fixed seed, so it is known what changed.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/diff/diff.h"
#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using namespace std::chrono_literals;
using recording::PlaceKind;
using tests::Recorded;

class Noise : public testing::Test {
 protected:
  // Method i is "App.mi". Each draw gives `burst` samples in a row.
  Recorded draw(const std::vector<double>& costs, int samples, int burst = 1) {
    Recorded recorded(1ms);
    const StackId main = recorded.stack({recorded.java("main")});
    std::vector<StackId> stacks;
    for (std::size_t i = 0; i < costs.size(); ++i) {
      stacks.push_back(recorded.stack({recorded.java("m" + std::to_string(i))}, main));
    }
    std::discrete_distribution<std::size_t> choose(costs.begin(), costs.end());
    StackId stack{};
    for (int i = 0; i < samples; ++i) {
      if (i % burst == 0) stack = stacks[choose(random_)];
      recorded.sample({}, {.time = i * 1ms, .stack = stack, .state = {}});
    }
    return recorded;
  }

  static std::vector<double> long_tail() {
    std::vector<double> costs;
    for (int i = 1; i <= 200; ++i) costs.push_back(1.0 / i);
    return costs;
  }

  static std::vector<MethodChange> compare(const Recorded& before, const Recorded& after) {
    return make_diff(before.load(), after.load(), {}).events.front().methods;
  }

  static bool alarms(const Recorded& before, const Recorded& after) {
    return std::ranges::any_of(compare(before, after), &MethodChange::is_significant);
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(Noise, TwoHundredUnchangedMethodsRarelyRaiseAnAlarm) {
  int count = 0;
  for (int i = 0; i < 100; ++i)
    count += alarms(draw(long_tail(), 2000), draw(long_tail(), 200 << i % 5));
  EXPECT_LE(count, 2);
}

TEST_F(Noise, WorkThatComesInBurstsRaisesNoMore) {
  int count = 0;
  for (int i = 0; i < 50; ++i)
    count += alarms(draw({5, 3, 2}, 5000, 25), draw({5, 3, 2}, 5000, 25));
  EXPECT_LE(count, 2);
}

TEST_F(Noise, AMethodThatTakesATenthLongerRanksFirst) {
  std::vector<double> slower = long_tail();
  slower[0] *= 1.1;
  const auto methods = compare(draw(long_tail(), 100'000), draw(slower, 100'000));
  EXPECT_EQ(methods[0].method, "App.m0");
  EXPECT_EQ(std::ranges::count_if(methods, &MethodChange::is_significant), 1);
}

TEST_F(Noise, APhaseThatTakesLongerIsNoBurst) {
  const auto phases = [](int first, int second) {
    Recorded recorded(1ms);
    const StackId load = recorded.stack({recorded.java("load")});
    const StackId query = recorded.stack({recorded.java("query")});
    for (int i = 0; i < first + second; ++i) {
      recorded.sample({}, {.time = i * 1ms, .stack = i < first ? load : query, .state = {}});
    }
    return recorded;
  };
  const auto methods = compare(phases(2000, 2000), phases(2000, 3000));
  EXPECT_EQ(methods[0].method, "App.query");
  EXPECT_TRUE(methods[0].is_significant());
}

TEST_F(Noise, BytesCountByTheSamplesThatWereTaken) {
  const auto allocating = [](int first) {
    Recorded recorded;
    recorded.contents.events[0].status = {
        .name = "alloc", .sampler = "", .unit = WeightUnit::bytes};
    for (int i = 0; i < 20; ++i) recorded.sample({recorded.java(i < first ? "a" : "b")}, 512 << 10);
    return recorded;
  };
  EXPECT_FALSE(alarms(allocating(8), allocating(12)));
  EXPECT_TRUE(alarms(allocating(1), allocating(19)));
}

TEST_F(Noise, DuringWarmUpOnlyCompiledCodeCanRegress) {
  const auto warming_up = [](PlaceKind kind, std::uint32_t extra) {
    Recorded recorded;
    recorded.sample({recorded.function(recording::LibraryKind::vm, "compile")}, 4000,
                    recorded.thread("C2 CompilerThre", false));
    recorded.sample({recorded.java("rest")}, 5000 - extra);
    recorded.sample({recorded.java("solve")}, 1000);
    recorded.sample({recorded.java("solve", kind)}, extra);
    return recorded;
  };
  const auto solve_grew = [&](PlaceKind kind) {
    const MethodChange first = compare(warming_up(kind, 0), warming_up(kind, 1000)).front();
    return first.method == "App.solve" && first.is_significant();
  };
  EXPECT_FALSE(solve_grew(PlaceKind::c1));
  EXPECT_TRUE(solve_grew(PlaceKind::c2));
}

}  // namespace
}  // namespace jitsight::analysis
