// The split of time, the counts of flawed samples, and the warnings.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/core/report.h"
#include "support/recorded.h"

namespace jitsight::tests {
namespace {

using namespace analysis;
using namespace std::chrono_literals;
using recording::LibraryKind;
using recording::PlaceKind;
using testing::ElementsAre;
using testing::IsEmpty;

class Split : public testing::Test {
 protected:
  std::string_view activity(ThreadId thread, const std::vector<PlaceId>& places,
                            recording::ThreadState state = {}, Nanos time = {}) {
    r.contents.events[0].samples.clear();
    r.sample(places, {.time = time, .thread = thread, .state = state});
    const auto weights = summarize(r.load()).at(0).activities;
    return activity_names[std::ranges::max_element(weights) - weights.begin()].key;
  }
  PlaceId vm(const std::string& symbol) { return r.function(LibraryKind::vm, symbol); }

  Recorded r;
  const ThreadId main{1}, nameless = r.thread("java", false, false);
  const PlaceId java = r.java("run"), kernel = r.function(LibraryKind::kernel, "page_fault");
};

TEST_F(Split, AThreadsNameDecidesUnlessTheApplicationChoseIt) {
  EXPECT_EQ(activity(r.thread("C2 CompilerThre", false), {vm("f")}), "jit");
  EXPECT_EQ(activity(r.thread("G1 Conc#0", false), {vm("f")}), "gc");
  EXPECT_EQ(activity(r.thread("jitsight-worker", true), {java}), "application");
  EXPECT_EQ(activity(r.thread("GC Thread#0", true), {java}), "application");
}

TEST_F(Split, AnUnnamedThreadIsKnownByItsStack) {
  EXPECT_EQ(activity(nameless, {vm("_ZN13CompileBroker20compiler_thread_loopEv"), vm("f")}), "jit");
  EXPECT_EQ(activity(nameless, {vm("_ZN12GCTaskThread3runEv"), vm("f")}), "gc");
  EXPECT_EQ(activity(nameless, {vm("_ZN13WatcherThread3runEv")}), "vm");
  EXPECT_EQ(activity(nameless, {vm("f"), java}), "application");
  EXPECT_EQ(activity(nameless, {r.function(LibraryKind::native, "worker")}), "application");
}

TEST_F(Split, TheVmThreadCollectsOnlyDuringAPause) {
  r.contents.pauses = {{2s, 100ms}};
  const ThreadId thread = r.thread("VM Thread", false);
  EXPECT_EQ(activity(thread, {vm("f")}, {}, 2050ms), "gc");
  EXPECT_EQ(activity(thread, {vm("f")}, {}, 2150ms), "vm");
  EXPECT_EQ(activity(main, {java}, {}, 2050ms), "application");
}

TEST_F(Split, KernelTimeIsTheApplicationsWithOrWithoutKernelFrames) {
  EXPECT_EQ(activity(main, {java, kernel}), "kernel");
  EXPECT_EQ(activity(main, {java}, {.in_kernel = true}), "kernel");
  EXPECT_EQ(activity(main, {java}, {.waiting = true}), "waiting");
  EXPECT_EQ(activity(r.thread("GC Thread#0", false), {vm("f"), kernel}), "gc");
}

TEST(Summary, CountsAFlawAnywhereInAStackOnce) {
  Recorded r;
  const PlaceId java = r.java("run"), unknown = r.place({});
  r.sample({r.place({.kind = PlaceKind::broken}), java}, 1);
  r.sample({r.place({.kind = PlaceKind::partial}), java}, 2);
  r.sample({r.place({.kind = PlaceKind::truncated}), java}, 4);
  r.sample({unknown, unknown, java}, 8);
  r.sample({r.function(LibraryKind::native, "")}, 16);
  EXPECT_THAT(summarize(r.load()).at(0),
              testing::FieldsAre(31, 1, 2, 4, 8, 0, testing::_, testing::_));
}

TEST(Warnings, CoarseRecordsFromOnePercentAndNotAtCalls) {
  Recorded r;
  const std::vector<recording::Scope> scopes{{r.method("run"), 0}};
  r.sample({r.place({.kind = PlaceKind::c2, .scopes = scopes, .coarse = true})}, 1);
  r.sample({r.place({.kind = PlaceKind::c2, .scopes = scopes, .at_call = true, .coarse = true})},
           99);
  EXPECT_THAT(warning_codes(make_report(r.load(), {}).profile), ElementsAre("coarse-debug-info"));
  r.sample({r.java("other")}, 1);
  EXPECT_THAT(warning_codes(make_report(r.load(), {}).profile), IsEmpty());
}

TEST(Warnings, WarmingUpFollowsThePeriodAndNotTheChosenThread) {
  Recorded r;
  const ThreadId compiler = r.thread("C1 CompilerThre", false);
  r.sample({r.place({})}, {.time = 1s, .thread = compiler, .weight = 10, .state = {}});
  r.sample({r.java("run", Recorded::PlaceKind::interpreted)},
           {.time = 5s, .weight = 90, .state = {}});
  const auto codes = [&](const Request& request) {
    return warning_codes(make_report(r.load(), request).profile);
  };
  EXPECT_THAT(codes({.filter = {.threads = {"main"}}}), ElementsAre("warming-up"));
  EXPECT_THAT(codes({.period = {.from = 2s}}), IsEmpty());
  r.sample({r.java("run")}, 1);
  EXPECT_THAT(codes({}), IsEmpty());
}

}  // namespace
}  // namespace jitsight::tests
