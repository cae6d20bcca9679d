#include "profile/spans.h"

#include "profile/merge.h"
#include "recording/writer.h"
#include "support/checks.h"
#include "support/memory_file.h"
#include "support/recorded.h"

namespace jitsight::tests {
namespace {

using namespace profile;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

struct WithSpans : Recorded {
  SpanId span(recording::Span span) {
    span.id = SpanId(contents.spans.size() + 1);
    return contents.spans.emplace_back(std::move(span)).id;
  }

  void sample_in(SpanId span, std::uint64_t weight, Nanos time = {}, bool asleep = false) {
    sample({java("run")},
           {.time = time, .weight = weight, .state = {.still_asleep = asleep}, .span = span});
  }
};

std::uint64_t selected(Profile profile, const SpanFilter& filter) {
  keep_spans(profile, filter);
  std::uint64_t weight = 0;
  for (const Sample& sample : profile.events.at(0).samples) weight += sample.weight;
  return weight;
}

TEST(Spans, OneSpanAroundTheSampleMustPassEveryCondition) {
  WithSpans r;
  const SpanId request = r.span({.name = "request", .length = 200ms});
  r.sample_in(request, 1);
  r.sample_in(r.span({.parent = request, .name = "query", .length = 20ms}), 2);
  r.sample_in(r.span({.name = "query", .length = 5ms, .is_open = true}), 4);
  r.sample_in({}, 8);
  EXPECT_EQ(selected(r.load(), {.names = {"request"}}), 3);
  EXPECT_EQ(selected(r.load(), {.names = {"Q*"}}), 6);
  EXPECT_EQ(selected(r.load(), {.over = 100ms}), 3);
  EXPECT_EQ(selected(r.load(), {.under = 100ms}), 2);
  EXPECT_EQ(selected(r.load(), {.names = {"query"}, .over = 100ms}), 0);
}

TEST(Spans, TheTicksOfASleepAfterItsSpanHasEndedGoToTheOneAroundIt) {
  WithSpans r;
  const SpanId outer = r.span({.name = "outer", .length = 75ms});
  // Ticks at 10 ms, 20 ms and so on.
  r.sample_in(r.span({.parent = outer, .name = "inner", .length = 30ms}), 10, 100ms, true);
  EXPECT_EQ(selected(r.load(), {.names = {"inner"}}), 3);
  EXPECT_EQ(selected(r.load(), {.names = {"outer"}}), 7);
}

TEST(Spans, AnOpenSpanLastsAtLeastUntilItsLastSample) {
  WithSpans r;
  r.sample_in(r.span({.name = "killed", .start = 10ms, .length = 1ms, .is_open = true}), 1, 500ms);
  EXPECT_EQ(r.load().spans.at(1).length, 490ms);
}

TEST(Spans, TwoFilesOfAJvmGiveOneSpanWithItsWholeLength) {
  WithSpans first, second;
  first.sample_in(first.span({.name = "a", .length = 60ms, .is_open = true, .clock = 7s}), 1);
  second.sample_in(second.span({.name = "a", .start = -60ms, .length = 150ms, .clock = 7s}), 2);
  second.sample_in(second.span({.name = "a", .length = 1ms, .is_open = true, .clock = 8s}), 4);
  EXPECT_EQ(selected(merge({first.load(), second.load()}), {.over = 100ms, .under = 1s}), 3);
}

TEST(Spans, ParentsThatAreMissingOrGoRoundAreCut) {
  WithSpans r;
  r.sample_in(r.span({.parent = SpanId{2}, .name = "a"}), 1);
  r.sample_in(r.span({.parent = SpanId{1}, .name = "b"}), 2);
  r.sample_in(r.span({.parent = SpanId{99}, .name = "c"}), 4);
  r.sample_in(SpanId{99}, 8);
  EXPECT_EQ(selected(r.load(), {.names = {"*"}}), 7);
}

TEST(Spans, EventsOfAccessesAreLeftOutOrRefused) {
  WithSpans r;
  r.sample_in(r.span({.name = "a"}), 1);
  r.contents.events.push_back({{"dead-store", "look-ahead"}, {}});
  Profile both = r.load();
  keep_events_with_spans(both);
  EXPECT_EQ(both.events.size(), 1);
  EXPECT_THAT(warning_codes(both), ElementsAre("events-without-spans"));
  Profile waste = r.load();
  keep_events(waste, {"waste"});
  EXPECT_THAT(refusal([&] { keep_events_with_spans(waste); }),
              HasSubstr("dead-store cannot be selected by span"));
}

TEST(Spans, TheLastRecordOfASpanIsReadBack) {
  const MemoryFile file;
  recording::Writer writer(file.open());
  writer.add(recording::Span{.id = SpanId{5}, .name = "a", .start = -3ms, .is_open = true});
  writer.add_sample("cpu", {.state = {}, .span = SpanId{5}});
  writer.add(recording::Span{.id = SpanId{5}, .name = "a", .start = -3ms, .length = 9ms});
  writer.flush();
  const Profile profile = from_recording(recording::parse(file.bytes(), "test"), "test");
  const Span& span = profile.spans.at(raw(profile.events.at(0).samples.at(0).span));
  EXPECT_EQ(std::tuple(span.name, span.start, span.length, span.is_open),
            std::tuple("a", -3ms, 9ms, false));
}

}  // namespace
}  // namespace jitsight::tests
