#include "analysis/findings/waste.h"

#include "analysis/core/report.h"
#include "profile/merge.h"
#include "support/checks.h"
#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using namespace std::chrono_literals;
using recording::PlaceKind;
using testing::ElementsAre;
using testing::HasSubstr;

struct Watched : tests::Recorded {
  explicit Watched(const std::string& event, Nanos interval = 10ms) {
    contents.events.push_back({{event, "look-ahead", interval, 0, "time"}, {}});
    status().counts = {{"tick-armed", 50}, {"java-ticks", 100}};
  }

  recording::EventStatus& status() { return contents.events.back().status; }

  PlaceId in_class(const std::string& holder, const std::string& name) {
    const PlaceId id = java(name);
    contents.methods.back().holder = holder;
    return id;
  }

  // Wasted unless `second` is empty.
  void verdicts(int count, const std::vector<PlaceId>& first, const std::vector<PlaceId>& second,
                std::uint32_t weight = 1) {
    const recording::Verdict verdict{1s,     ThreadId{1},    stack(first), stack(second),
                                     weight, !second.empty()};
    auto& all = contents.events.back().verdicts;
    all.insert(all.end(), count, verdict);
  }

  Report report(const Request& request = {}) const { return make_report(load(), request); }
};

const WasteReport& waste_of(const Report& report) { return report.wastes.back().value(); }

std::string blamed(const Report& report, const BlamedStack& access) {
  const profile::Frame& frame = report.profile.frames[raw(access.blamed)];
  return report.profile.method_of(frame).name + ":" + std::to_string(frame.line);
}

std::vector<std::uint64_t> weights_of(const Report& report) {
  std::vector<std::uint64_t> weights;
  for (const WastedPair& finding : waste_of(report).findings) weights.push_back(finding.weight);
  return weights;
}

TEST(Waste, TheFractionIsOfWeightsNotOfVerdicts) {
  Watched w("silent-store");
  const PlaceId far = w.java("far");
  w.verdicts(10, {far}, {far}, 30);
  w.verdicts(100, {w.java("near")}, {});
  const Report report = w.report();
  EXPECT_DOUBLE_EQ(waste_of(report).fraction, 0.75);
  EXPECT_NEAR(waste_of(report).findings.at(0).time, 0.75 * 50 / 100, 1e-9);
}

TEST(Waste, TiersUnrolledCopiesAndCallersOfOneLineAreOneFinding) {
  Watched w("silent-store");
  const PlaceId often = w.java("often"), seldom = w.java("seldom");
  const PlaceId copy = w.java("loop", PlaceKind::c2, 1),
                other_copy = w.java("loop", PlaceKind::c2, 2);
  const PlaceId slow = w.java("loop", PlaceKind::interpreted, 1);
  const PlaceId next_line = w.java("loop", PlaceKind::c2, 5);
  w.verdicts(15, {often, copy}, {often, other_copy});
  w.verdicts(15, {often, slow}, {often, slow});
  w.verdicts(20, {seldom, copy}, {seldom, copy});
  w.verdicts(40, {often, next_line}, {often, next_line});

  const Report report = w.report();
  EXPECT_THAT(weights_of(report), ElementsAre(50, 40));
  const WastedPair& top = waste_of(report).findings.at(0);
  EXPECT_EQ(blamed(report, top.first), "App.loop:10");
  EXPECT_EQ(top.paths, 2U);
  EXPECT_EQ(top.path_weight, 30U);
}

TEST(Waste, LinesOfTheJdkGoToTheNearestOwnFrame) {
  Watched w("redundant-load");
  const PlaceId main = w.java("main"), lookup = w.java("lookup");
  const PlaceId get = w.in_class("java/util/HashMap", "get"),
                equals = w.in_class("java/lang/String", "equals");
  const PlaceId stub = w.place({.kind = PlaceKind::stub, .name = "vectorizedMismatch"});
  w.verdicts(30, {main, lookup, get}, {main, lookup, get});
  w.verdicts(30, {main, lookup, get, equals, stub}, {main, lookup, get, equals});
  w.verdicts(5, {get, stub}, {get, stub});

  const Report report = w.report();
  EXPECT_THAT(weights_of(report), ElementsAre(60, 5));
  EXPECT_EQ(blamed(report, waste_of(report).findings[0].second), "App.lookup:10");
  EXPECT_EQ(blamed(report, waste_of(report).findings[1].second), "java.util.HashMap.get:10");
}

TEST(Waste, AMethodsTotalHasItsCalleesOnceEvenInRecursion) {
  Watched w("redundant-load");
  const PlaceId main = w.java("main"), scan = w.java("scan"), test = w.java("test");
  w.verdicts(20, {main, scan, scan}, {main, scan, scan});
  w.verdicts(30, {main, scan, test}, {main, scan, test});
  w.verdicts(10, {main, test}, {main, test});
  const Report report = w.report();
  EXPECT_THAT(waste_of(report).methods, ElementsAre(testing::FieldsAre(testing::_, 20, 50),
                                                    testing::FieldsAre(testing::_, 40, 40)));
}

TEST(Waste, TwoLinesThatTakeTurnsAreOneCauseButTwoDeadStores) {
  const auto weights = [](const std::string& event) {
    Watched w(event);
    const PlaceId a = w.java("a"), b = w.java("b");
    w.verdicts(40, {a}, {b});
    w.verdicts(30, {b}, {a});
    return weights_of(w.report());
  };
  EXPECT_THAT(weights("silent-store"), ElementsAre(70));
  EXPECT_THAT(weights("dead-store"), ElementsAre(40, 30));
}

TEST(Waste, TheJdksOrderedStoresAreNeverDead) {
  Watched w("dead-store");
  const PlaceId main = w.java("main"), own = w.java("lazySet");
  const PlaceId lazy = w.in_class("java/util/concurrent/atomic/AtomicLong", "lazySet");
  const PlaceId handle = w.in_class("java/lang/invoke/VarHandleLongs$Array", "setRelease");
  const PlaceId unlock = w.in_class("java/util/concurrent/locks/ReentrantLock$Sync", "tryRelease");
  w.verdicts(40, {main, lazy}, {main});
  w.verdicts(30, {main, handle, w.in_class("jdk/internal/misc/Unsafe", "putLong")}, {main});
  w.verdicts(20, {main, own}, {main});
  w.verdicts(10, {main, unlock}, {main});

  const Report report = w.report();
  EXPECT_THAT(weights_of(report), ElementsAre(20, 10));
  EXPECT_DOUBLE_EQ(waste_of(report).fraction, 0.3);
  EXPECT_EQ(report.profile.events.back().count("ordered-stores"), 70U);
}

// App.loop's line 10 has an laload and a call, and its line 11 arithmetic only, like all of
// App.mix.
TEST(Waste, FiltersLookAtTheSampledAccessOnly) {
  Watched w("dead-store");
  const PlaceId a = w.java("a"), b = w.java("b");
  w.verdicts(25, {a}, {b});
  w.verdicts(75, {a}, {});
  w.verdicts(100, {b}, {a});
  EXPECT_DOUBLE_EQ(waste_of(w.report({.filter = {.include = {"App.a"}}})).fraction, 0.25);
  EXPECT_DOUBLE_EQ(waste_of(w.report({.filter = {.exclude = {"App.b"}}})).fraction, 0.25);
}

TEST(Waste, CountersRankByTimeWhereThereAreCpuSamples) {
  Watched w("redundant-load");
  w.status().weighting = "accesses";
  const PlaceId cheap = w.java("cheap"), costly = w.java("costly");
  w.verdicts(80, {cheap}, {cheap});
  w.verdicts(10, {costly}, {costly});
  w.verdicts(10, {costly}, {});
  EXPECT_THAT(weights_of(w.report()), ElementsAre(80, 10));
  EXPECT_FALSE(waste_of(w.report()).knows_time);

  const recording::ThreadState in_java{.jvm = recording::JvmState::java};
  w.sample({cheap}, {.weight = 10, .state = in_java});
  w.sample({costly}, {.weight = 90, .state = in_java});
  const Report report = w.report({.events = {"waste"}});
  EXPECT_THAT(weights_of(report), ElementsAre(10, 80));
  EXPECT_NEAR(waste_of(report).findings[0].time, 0.9 / 2, 1e-9);
}

TEST(Waste, MergedRecordingsCountBySecondsAndShareFindings) {
  Watched fast("silent-store", 1ms), slow("silent-store", 10ms);
  const PlaceId here = fast.java("loop");
  fast.verdicts(100, {here}, {here});
  slow.verdicts(20, {slow.java("other")}, {});
  const PlaceId there = slow.java("loop");
  slow.verdicts(10, {there}, {there});

  const Report report = make_report(profile::merge({fast.load(), slow.load()}), {});
  EXPECT_DOUBLE_EQ(waste_of(report).fraction, 0.5);
  EXPECT_THAT(weights_of(report), ElementsAre(200));

  slow.status().weighting = "accesses";
  EXPECT_THAT(tests::refusal([&] {
                profile::merge({fast.load(), slow.load()});
              }),
              HasSubstr("the same --sampler"));
}

TEST(Waste, WarnsWhenCollectionsEndOverATenthOfTheWatches) {
  Watched w("dead-store");
  w.verdicts(90, {w.java("a")}, {});
  w.status().counts = {{"watch-judged", 90}, {"watch-merged", 500}, {"watch-collected", 10}};
  EXPECT_THAT(tests::warning_codes(w.report().profile), ElementsAre());
  ++w.status().counts.back().value;
  EXPECT_THAT(tests::warning_codes(w.report().profile), ElementsAre("watches-collected"));
}

}  // namespace
}  // namespace jitsight::analysis
