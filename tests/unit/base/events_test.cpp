// The names and rates of events, JXPerf's option strings, and the weights of sampled allocations.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <random>

#include "base/error.h"
#include "base/sample_chance.h"
#include "linux_perf/counters.h"
#include "protocol/jxperf_options.h"
#include "protocol/settings.h"

namespace jitsight::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string refusal_of(std::string_view options) {
  try {
    parse_settings(options);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Rates, AreSizesWaitsOrCountsAndIgnoreTheInterval) {
  const Settings settings =
      parse_settings("interval=1ms,event=Alloc @ 2 MiB,event=live,event=lock@1ms,event=CS@10k");
  EXPECT_EQ(settings.find(Event::alloc)->period, 2U << 20);
  EXPECT_EQ(settings.find(Event::live)->period, 2U << 20);
  EXPECT_EQ(settings.find(Event::lock)->period, 1'000'000U);
  EXPECT_EQ(settings.find(Event::counter)->spelling(), "context-switches@10000");
  EXPECT_EQ(parse_settings("interval=1ms,event=alloc").events[0].spelling(), "alloc@512k");
  EXPECT_EQ(parse_settings(to_option_string(settings)).events, settings.events);
}

// The numbers are those of perf_event_open(2).
TEST(Counters, HavePerfsEncodings) {
  const perf_event_attr misses = find_counter("llc-store-misses:u:precise=2")->event;
  EXPECT_EQ(misses.type, PERF_TYPE_HW_CACHE);
  EXPECT_EQ(misses.config, PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
                               PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
  EXPECT_TRUE(misses.exclude_kernel && !misses.exclude_user && misses.precise_ip == 2);
  EXPECT_EQ(find_counter("ref-cycles")->event.config, PERF_COUNT_HW_REF_CPU_CYCLES);
  EXPECT_EQ(find_counter("major-faults")->event.config, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
  const perf_event_attr raw = find_counter("r82d0:ppp")->event;
  EXPECT_TRUE(raw.type == PERF_TYPE_RAW && raw.config == 0x82d0 && raw.precise_ip == 3);
}

TEST(Counters, MayHaveTermsWithCommas) {
  if (::access("/sys/bus/event_source/devices/software", F_OK) != 0) GTEST_SKIP() << "no sysfs";
  const Settings settings = parse_settings("event=software/config=2,config1=0x7/u@5,event=cpu");
  ASSERT_EQ(settings.events.size(), 2U);
  const perf_event_attr event = find_counter(settings.events[0].counter)->event;
  EXPECT_TRUE(event.type == PERF_TYPE_SOFTWARE && event.config == 2 && event.config1 == 7);
  EXPECT_THAT(refusal_of("event=software/umask=1/"), HasSubstr("the term 'umask=1'"));
}

// Intel's manual gives event D0 and mask 82. In a process of its own, since libpfm4 starts once.
TEST(Counters, HaveLibpfmsEncodings) {
  if (!::dlopen("libpfm.so.4", RTLD_LAZY)) GTEST_SKIP() << "libpfm4 is not installed";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto encode_for_haswell = [] {
    ::setenv("LIBPFM_FORCE_PMU", "hsw", 1);
    const auto stores = find_counter("MEM_UOPS_RETIRED:ALL_STORES:precise=2");
    ::_exit(stores && (stores->event.config & 0xffff) == 0x82d0 && stores->event.precise_ip == 2);
  };
  EXPECT_EXIT(encode_for_haswell(), testing::ExitedWithCode(1), "");
}

TEST(JxperfOptions, GiveTheEventOfTheFirstMode) {
  const Settings settings = parse_settings("silentstore::NONE:ALL:precise=2@500000, Heap,file=x");
  EXPECT_THAT(settings.events, testing::ElementsAre(EventRequest{Event::silent_store, 2ms}));
  EXPECT_EQ(settings.file, "x");
  const Settings passed_on = parse_settings(to_option_string(settings));
  EXPECT_TRUE(passed_on.tolerates_rounding);
  EXPECT_EQ(passed_on.sampler, AccessSampler::look_ahead);
  EXPECT_EQ(passed_on.missing_counter, "NONE:ALL:precise=2");
  EXPECT_FALSE(parse_settings("DeadStore::NONE@1").tolerates_rounding);
  EXPECT_EQ(parse_settings("Generic::CYCLES:precise=0@7,Generic::faults@9").events[1].spelling(),
            "page-faults@9");
}

TEST(JxperfOptions, StartAndStopByTheirLastLetter) {
  EXPECT_EQ(translate_jxperf_options("Numa::A@10s"), translate_jxperf_options("Numa::A@10"));
  EXPECT_EQ(translate_jxperf_options("AllocTimess"), translate_jxperf_options("AllocTimes"));
  EXPECT_EQ(translate_jxperf_options("Numa::A@10p"), "stop");
  EXPECT_EQ(translate_jxperf_options("Heapp"), "stop");
  EXPECT_NE(translate_jxperf_options("Heap"), "stop");
  EXPECT_FALSE(is_jxperf_options("event=cpu@1s"));
  EXPECT_FALSE(is_jxperf_options("event=hsw::BR_INST_RETIRED"));
}

TEST(Events, ARefusalNamesTheBadPart) {
  const std::pair<const char*, const char*> cases[] = {
      {"event=alloc@10ms", "'10ms' is not a size"},
      {"event=alloc@99999999999g", "outside the limits"},
      {"event=alloc@1m,event=live@2m", "one rate"},
      {"event=lock@1k", "'1k' is not a time"},
      {"event=cycles@1ms", "'1ms' is not a count"},
      {"event=cycles@0", "'0' is not a count"},
      {"event=cycles@5,event=CYCLES@6", "twice"},
      {"event=cycles:precise=4", "'precise=4'"},
      {"event=cs:u", "no samples"},
      {"event=r1,event=r2,event=r3,event=r4,event=r5,event=r6,event=r7,event=r8,event=r9", "'r9'"},
      {"DedStore::A@1", "unknown mode 'DedStore'"},
      {"DeadStore::A:precise=2", "has no @PERIOD"},
      {"DeadStore::@5", "has no event"},
      {"DeadStore::A:precise=x@5", "'precise=x'"},
      {"DeadStore::A@many", "the period 'many'"},
      {"Generic", "has no event"},
      {"Generic::NONE:precise=0@5", "unknown event 'NONE:precise=0'"},
      {"Heap,Heap,Heap,Heap,Heap", "limit is 4"}};
  for (const auto& [options, part] : cases) EXPECT_THAT(refusal_of(options), HasSubstr(part));
}

TEST(Events, AnyStringIsRefusedOrSurvivesThePassageToTheAgent) {
  const std::string_view pieces[] = {
      "event=", ",event=", "Generic", "DeadStore", "Heap", "::",     ":", "@",
      "@",      "/",       ",",       "precise=",  "2",    "4096",   "k", "s",
      "p",      "u",       " ",       "alloc",     "lock", "faults", "r1"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string options = i % 2 ? "event=" : "";
    for (auto count = 1 + random() % 5; count > 0; --count)
      options += pieces[random() % std::size(pieces)];
    if (refusal_of(options) != "accepted") continue;
    ++accepted;
    const Settings settings = parse_settings(options);
    EXPECT_EQ(parse_settings(to_option_string(settings)).events, settings.events) << options;
  }
  EXPECT_GT(accepted, 50);
}

TEST(Events, AGenericCounterIsOpenedForEachKindOfCore) {
  const std::array<std::uint32_t, 2> cores{4, 8};
  perf_event_attr event{};
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_INSTRUCTIONS;
  const auto events = for_each_kind_of_core(event, cores);
  // As in the example of intel-hybrid.txt: the type goes in the upper half.
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].config, 0x4'0000'0001U);
  EXPECT_EQ(events[1].config, 0x8'0000'0001U);
  EXPECT_EQ(for_each_kind_of_core(event, {}).size(), 1U);
  event.type = PERF_TYPE_SOFTWARE;
  EXPECT_EQ(for_each_kind_of_core(event, cores).size(), 1U);
}

TEST(Events, APeriodForIbsIsAMultipleOf16) {
  EXPECT_EQ((Counter{.name = "", .period_step = 16}.nearest_period(10'000'019)), 10'000'032U);
  EXPECT_EQ(Counter{.name = ""}.nearest_period(10'000'019), 10'000'019U);
}

TEST(SampleChance, IsThatOfAnExponentialDraw) {
  for (const double size : {1e-8, 1e-3, 0.5, 3.0, 1e6}) {
    EXPECT_NEAR(chance_of_sample(size) / -std::expm1(-size), 1, 1e-5);
  }
}

// JDK 11's sampler, over a run of objects of very different sizes.
TEST(SampleChance, UndoesTheShortenedDrawsOfJdk11) {
  const std::array sizes = {0.7, 0.02, 0.3, 2.0, 0.1};
  constexpr int rounds = 200'000;
  std::array<double, sizes.size()> corrected{}, plain{};
  std::mt19937 random(1);
  std::exponential_distribution draw;
  double left = draw(random), gap = 0, last_size = 0;
  for (std::size_t i = 0; i < rounds * sizes.size(); ++i) {
    const double size = sizes[i % sizes.size()], beyond = size - left;
    if (beyond < 0) {
      left -= size;
      gap += size;
      continue;
    }
    plain[i % sizes.size()] += 1 / chance_of_sample(size);
    corrected[i % sizes.size()] += 1 / chance_of_sample_in_jdk11(size, gap, last_size);
    left = draw(random);
    if (left > beyond) left -= beyond;
    gap = 0;
    last_size = size;
  }
  EXPECT_GT(plain[1] / rounds, 1.25);
  for (const double count : corrected) EXPECT_NEAR(count / rounds, 1, 0.05);
}

}  // namespace
}  // namespace jitsight::tests
