// Loading, filtering and merging.
#include "profile/filter.h"
#include "profile/merge.h"
#include "support/checks.h"
#include "support/recorded.h"

namespace jitsight::tests {
namespace {

using namespace profile;
using namespace std::chrono_literals;
using recording::LibraryKind;
using recording::PlaceKind;
using testing::ElementsAre;
using testing::HasSubstr;

// "NAME:LINE KIND TRUST" for each frame, from root to leaf.
std::vector<std::string> frames_of(const Profile& profile, std::size_t sample = 0) {
  std::vector<std::string> frames;
  StackId stack = profile.events.at(0).samples.at(sample).stack;
  for (; stack != StackId{}; stack = profile.stacks[raw(stack)].parent) {
    auto at = frames.begin();
    for (const Frame& frame : profile.frames_of(profile.stacks[raw(stack)].place)) {
      const std::string line = frame.line ? ":" + std::to_string(frame.line) : "";
      at = 1 + frames.insert(at, profile.method_of(frame).name + line + " " +
                                     std::string(name_of(frame.kind)) + " " +
                                     std::string(name_of(frame.trust)));
    }
  }
  return frames;
}

std::uint64_t weight_of(const Profile& profile) {
  std::uint64_t weight = 0;
  for (const Sample& sample : profile.events.at(0).samples) weight += sample.weight;
  return weight;
}

TEST(Load, OnlyInlinedFramesAwayFromACallAreLessThanExact) {
  Recorded r;
  const std::vector<recording::Scope> scopes{{r.method("outer"), 4}, {r.method("inner"), 5}};
  r.sample({r.place({.kind = PlaceKind::c2, .scopes = scopes, .at_call = true, .coarse = true}),
            r.place({.kind = PlaceKind::c1, .scopes = scopes}),
            r.place({.kind = PlaceKind::c2, .scopes = scopes, .coarse = true})});
  EXPECT_THAT(frames_of(r.load()),
              ElementsAre("App.outer:10 c2 exact", "App.inner:11 inlined exact",
                          "App.outer:10 c1 exact", "App.inner:11 inlined reported",
                          "App.outer:10 c2 exact", "App.inner:11 inlined coarse"));
}

TEST(Load, EveryKindOfPlaceHasItsName) {
  Recorded r;
  r.sample({r.place({.kind = PlaceKind::broken, .name = "why"}),
            r.place({.kind = PlaceKind::truncated}), r.place({.kind = PlaceKind::partial}),
            r.java("entry", PlaceKind::interpreted, recording::entry_bci),
            r.java("jni", PlaceKind::native_wrapper, recording::unknown_bci),
            r.place({.kind = PlaceKind::stub, .name = "copy"}), r.place({.kind = PlaceKind(99)}),
            r.function(LibraryKind::vm, "_ZN2os5sleepEl"),
            r.function(LibraryKind::kernel, "read")});
  EXPECT_THAT(
      frames_of(r.load()),
      ElementsAre("[broken: why] none exact", "[truncated] none exact", "[partial] none exact",
                  "App.entry:10 interpreted exact", "App.jni native exact", "copy stub exact",
                  "[unknown] none exact", "os::sleep vm exact", "read kernel exact"));
}

TEST(Load, ASymbolNamesOnlyWhatItsRangeCovers) {
  Recorded r;
  const LibraryId foo{1}, bar{2};
  r.contents.libraries = {{foo, {}, "/lib/libfoo.so", ""}, {bar, {}, "[vdso]", ""}};
  r.contents.symbols = {{foo, 20, 5, "inner"}, {foo, 10, 30, "outer"}};
  std::vector<PlaceId> places;
  for (const std::uint64_t offset : {9, 10, 24, 39, 40}) {
    places.push_back(r.place({.kind = PlaceKind::library, .library = foo, .offset = offset}));
  }
  places.push_back(r.place({.kind = PlaceKind::library, .library = bar, .offset = 22}));
  r.sample(places);
  EXPECT_THAT(frames_of(r.load()),
              ElementsAre("[libfoo.so] native exact", "outer native exact", "inner native exact",
                          "outer native exact", "[libfoo.so] native exact", "[vdso] native exact"));
}

TEST(Load, WhatDamageRemovedIsMarkedAndItsSamplesAreKept) {
  Recorded r;
  r.sample({r.java("lost"), PlaceId{77},
            r.place({.kind = PlaceKind::c1, .scopes = {{MethodId{77}, 0}}})});
  r.sample({}, {.thread = ThreadId{77}, .stack = StackId{77}, .state = {}});
  r.contents.stacks.erase(r.contents.stacks.begin());
  r.contents.skipped_bytes = 100;
  const Profile profile = r.load();
  const std::string missing = "[broken: missing from the recording] none exact";
  EXPECT_THAT(frames_of(profile),
              ElementsAre(missing, "[unknown] none exact", "[unknown] c1 exact"));
  EXPECT_THAT(frames_of(profile, 1), ElementsAre(missing));
  EXPECT_EQ(profile.threads.at(raw(profile.events[0].samples[1].thread)).name, "unknown thread");
  EXPECT_THAT(warning_codes(profile), ElementsAre("damaged-recording"));
}

TEST(Load, AMissingEndAndNoticesBecomeWarnings) {
  Recorded r;
  r.contents.progress.finished = false;
  r.contents.notices = {{"perf-denied", "Timers are used."}};
  EXPECT_THAT(warning_codes(r.load()), ElementsAre("unfinished-recording", "perf-denied"));
}

TEST(Load, AStackPastTheLimitIsRefused) {
  Recorded r;
  const PlaceId place = r.place({.kind = PlaceKind::c2, .scopes = {500, {r.method("deep"), 0}}});
  r.sample(std::vector(max_stack_frames / 500, place));
  EXPECT_EQ(weight_of(r.load()), 1U);
  r.sample(std::vector(max_stack_frames / 500 + 1, place));
  EXPECT_THAT(refusal([&] { r.load(); }), HasSubstr("smaller --depth"));
}

TEST(Filter, APeriodDividesTheTicksOfALongSleep) {
  Recorded r(1s);
  // Ticks at 1, 2, ... 10 seconds.
  r.sample({r.java("sleep")}, {.time = 10s, .weight = 10, .state = {.waiting = true}});
  const auto ticks_in = [&](Period period) {
    Profile profile = r.load();
    keep_period(profile, period);
    return weight_of(profile);
  };
  EXPECT_EQ(ticks_in({.from = 3s, .to = 7s}), 4U);
  EXPECT_EQ(ticks_in({.to = 2500ms}), 2U);
  EXPECT_EQ(ticks_in({.from = 2500ms}), 8U);
  EXPECT_EQ(ticks_in({.from = 11s}), 0U);
}

TEST(Merge, EachSampleKeepsItsOwnFramesAndThread) {
  Recorded first, second;
  first.sample({first.java("a"), first.java("b")});
  second.sample({second.java("c"), second.java("d", PlaceKind::c1)}, 1,
                second.thread("other", true));
  first.contents.events[0].status.lost = second.contents.events[0].status.lost = 2;
  first.contents.notices = second.contents.notices = {{"same", "Said once."}};
  const Profile all = merge({first.load(), second.load()});
  EXPECT_THAT(frames_of(all, 0), ElementsAre("App.a:10 c2 exact", "App.b:10 c2 exact"));
  EXPECT_THAT(frames_of(all, 1), ElementsAre("App.c:10 c2 exact", "App.d:10 c1 exact"));
  EXPECT_EQ(all.threads.at(raw(all.events[0].samples[1].thread)).name, "other");
  EXPECT_EQ(all.events[0].lost, 4U);
  EXPECT_THAT(warning_codes(all), ElementsAre("same"));
}

TEST(Merge, RescalingKeepsTheTimeWhenTheRatioIsNoWholeNumber) {
  Recorded slow(15ms), fast(10ms);
  for (int i = 0; i < 100; ++i) slow.sample({slow.java("a")});
  const Profile all = merge({slow.load(), fast.load()});
  EXPECT_EQ(weight_of(all), 150U);
  EXPECT_EQ(all.events[0].interval, 10ms);
  EXPECT_THAT(warning_codes(all), ElementsAre("rescaled"));
}

TEST(Merge, WeightsThatWouldOverflowAreRefused) {
  Recorded slow(1h), fast(1ns);
  slow.sample({slow.java("a")}, UINT32_MAX);
  EXPECT_THAT(refusal([&] { merge({slow.load(), fast.load()}); }), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace jitsight::tests
