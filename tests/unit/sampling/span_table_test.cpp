#include "agent/events/spans/span_table.h"

#include <thread>

#include "base/file.h"
#include "support/checks.h"

namespace jitsight::tests {
namespace {

using namespace sampling;
using testing::ElementsAre;

thread_local std::vector<std::string> ended;
void note_end(const SpanMessage& message) { ended.emplace_back(message.span.name()); }

struct Spans : testing::Test {
  Spans() { ended.clear(); }

  const Pages pages{sizeof(SpanTable)};
  SpanTable& table = *pages.as<SpanTable>();
  const SpanOwner me = virtual_thread(1);
};

TEST_F(Spans, OnlyThoseThatWereOpenAtASampleReportTheirEnd) {
  const SpanKey outer = table.open(me, "outer");
  table.close(table.open(me, "before"), note_end);
  const SpanKey inner = table.open(me, "inner");
  EXPECT_EQ(table.sample(me), inner);
  EXPECT_EQ(table.sample(virtual_thread(2)), SpanKey{});
  EXPECT_EQ(table.find(inner).value().parent, outer);
  table.open(me, "after");
  table.close(outer, note_end);
  table.close(inner, note_end);
  EXPECT_THAT(ended, ElementsAre("inner", "outer"));
  EXPECT_FALSE(table.find(inner));
  EXPECT_EQ(table.sample(me), SpanKey{});
}

TEST_F(Spans, AFullTableTurnsNewThreadsAwayAndKeepsTheOthersSpans) {
  constexpr std::size_t room = SpanTable::buckets * SpanTable::ways;
  std::vector<SpanKey> keys;
  for (std::size_t i = 1; i <= 2 * room; ++i) keys.push_back(table.open(virtual_thread(i), "x"));
  EXPECT_EQ(table.too_many, room);
  EXPECT_EQ(std::count(keys.begin(), keys.begin() + room / 2, SpanKey{}), 0);
  for (std::size_t i = 1; i <= keys.size(); ++i)
    ASSERT_EQ(table.sample(virtual_thread(i)), keys[i - 1]);
  table.clear();
  EXPECT_NE(table.open(virtual_thread(2 * room), "x"), SpanKey{});
}

// Each worker runs many short-lived owners, so the tracks keep changing hands.
TEST_F(Spans, NoSampleGetsAnotherThreadsSpanWhileSpansAreClosedFromOutside) {
  std::atomic<SpanKey> latest{};
  std::atomic<int> working = 2, wrong = 0, right = 0;
  const auto work = [&](int first) {
    for (int id = first; id < 200'000; id += 2) {
      const std::string name = std::to_string(id);
      const SpanKey outer = table.open(virtual_thread(id), name);
      latest = outer;
      const SpanKey inner = table.open(virtual_thread(id), name);
      const SpanKey sampled = table.sample(virtual_thread(id));
      const auto span = table.find(sampled);
      if (sampled != SpanKey{} && sampled != inner) ++wrong;
      if (span) ++(span->name() == name ? right : wrong);
      table.close_all(virtual_thread(id), note_end);
    }
    --working;
  };
  const std::jthread one(work, 1), other(work, 2);
  while (working > 0) table.close(latest, note_end);
  EXPECT_EQ(wrong, 0);
  EXPECT_GT(right, 0);
  EXPECT_EQ(table.too_many, 0);
}

}  // namespace
}  // namespace jitsight::tests
