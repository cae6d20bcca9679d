// Text, times and settings.
#include <csignal>
#include <random>
#include <unordered_map>

#include "base/id_map.h"
#include "base/text.h"
#include "base/time.h"
#include "protocol/settings.h"
#include "support/checks.h"

namespace jitsight::tests {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, TrimAndSplitLeaveNoBlanksOrEmptyParts) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_THAT(split(",a,,b c,", ','), ElementsAre("a", "b c"));
  EXPECT_EQ(base_name("/a/b.so"), "b.so");
  EXPECT_EQ(base_name("b.so"), "b.so");
}

TEST(Text, PrintableReplacesEachControlAndKeepsOtherLetters) {
  EXPECT_EQ(printable("a\n\x1b\x7f\u0085\u2028é日"), "a?????é日");
}

TEST(Text, AnIntegerMustFillTheTextAndFitItsType) {
  EXPECT_EQ(parse_integer<std::uint8_t>("255"), 255);
  for (const char* text : {"256", "", "1x", " 1", "-1"}) {
    EXPECT_EQ(parse_integer<std::uint8_t>(text), std::nullopt) << text;
  }
}

TEST(Duration, IsReadAsPeopleTypeIt) {
  const std::pair<const char*, Nanos> cases[] = {{"500us", 500us}, {" 1 MS ", 1ms}, {"30", 30s},
                                                 {"1.5s", 1500ms}, {".5m", 30s},    {"2h", 2h}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(parse_duration(text, "-d"), expected);
}

TEST(Duration, ARefusalNamesTheOption) {
  for (const char* text : {"", "ms", "-1s", "1.2.3", "1 year", "1e3", "999999h"}) {
    EXPECT_THAT(refusal([&] { parse_duration(text, "--delay"); }), HasSubstr("--delay: ")) << text;
  }
}

TEST(Duration, IsWrittenShortAndReadsBack) {
  EXPECT_EQ(format_duration(90s), "90s");
  EXPECT_EQ(format_duration(120s), "2m");
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const Nanos duration(random() >> (11 + random() % 53));
    EXPECT_EQ(parse_duration(format_duration(duration), ""), duration);
  }
}

TEST(Settings, TheDefaultsAreTheDocumentedOnes) {
  const Settings settings = parse_settings("");
  EXPECT_THAT(settings.events, ElementsAre(EventRequest{Event::cpu, 10ms}));
  EXPECT_EQ(settings.file, "jitsight.data");
  EXPECT_EQ(settings.depth, 2048U);
  EXPECT_EQ(parse_settings("event=wall").interval_of(Event::wall), 50ms);
}

TEST(Settings, AnEventsOwnRateWinsOverTheInterval) {
  EXPECT_THAT(parse_settings("Event = CPU @ 1ms, event=wall, interval=5ms,").events,
              ElementsAre(EventRequest{Event::cpu, 1ms}, EventRequest{Event::wall, 5ms}));
}

TEST(Settings, SurviveTheOptionString) {
  const Settings settings = parse_settings(to_option_string(
      parse_settings("event=wall@250us,duration=1.5,delay=2m,depth=7,signal=usr1,detach")));
  EXPECT_THAT(settings.events, ElementsAre(EventRequest{Event::wall, 250us}));
  EXPECT_EQ(settings.duration, 1500ms);
  EXPECT_EQ(settings.delay, 2min);
  EXPECT_EQ(settings.depth, 7U);
  EXPECT_EQ(settings.signal, SIGUSR1);
  EXPECT_TRUE(settings.detach);
}

TEST(Settings, ARefusalNamesTheBadPart) {
  const std::pair<const char*, const char*> cases[] = {{"colour=red", "unknown option 'colour'"},
                                                       {"event=cycles2", "unknown event 'cycles2'"},
                                                       {"event=cpu@1ns", "outside the limits"},
                                                       {"event=cpu@1ms,event=cpu@2ms", "twice"},
                                                       {"depth=0", "depth: '0'"},
                                                       {"duration=0", "would record nothing"},
                                                       {"signal=SEGV", "SIGPROF"},
                                                       {"file=", "name is empty"}};
  for (const auto& test : cases) {
    EXPECT_THAT(refusal([&] { parse_settings(test.first); }), HasSubstr(test.second));
  }
}

TEST(IdMap, AgreesWithTheStandardMapAsItGrows) {
  IdMap<std::uint32_t> map;
  std::unordered_map<std::uint64_t, std::uint32_t> expected;
  std::mt19937 random(1);
  for (std::uint32_t id = 1; id < 50'000; ++id) {
    const std::uint64_t key = pair_key(random() % 150, random() % 150);
    ASSERT_EQ(map.intern(key, [&] { return id; }), expected.try_emplace(key, id).first->second);
  }
  EXPECT_EQ(map.size(), expected.size());
}

}  // namespace
}  // namespace jitsight::tests
