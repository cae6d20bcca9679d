#include "control/perf/arguments.h"
#include "control/perf/script.h"
#include "support/checks.h"

namespace jitsight::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(PerfArguments, OursAreTakenOutAndTheCommandKeepsItsOwn) {
  const auto found = PerfArguments::parse(
      {"-gF99", "-e", "cycles", "--output=a", "-d", "java", "-p", "mods", "-o"}, PerfMode::record);
  EXPECT_THAT(found.for_perf, ElementsAre("-g", "-F", "99", "-e", "cycles", "-d"));
  EXPECT_THAT(found.command, ElementsAre("java", "-p", "mods", "-o"));
  EXPECT_EQ(found.output, "a");
  EXPECT_TRUE(found.targets.empty() && found.chooses_call_graph && !found.uses_lbr);
}

TEST(PerfArguments, TopHasOtherLettersWithValues) {
  const auto found =
      PerfArguments::parse({"-d", "1", "-p1,App", "--call-graph=lbr"}, PerfMode::top);
  EXPECT_THAT(found.for_perf, ElementsAre("-d", "1", "--call-graph=lbr"));
  EXPECT_THAT(found.targets, ElementsAre("1", "App"));
  EXPECT_TRUE(found.uses_lbr);
  EXPECT_THAT(tests::refusal([] { PerfArguments::parse({"-p"}, PerfMode::top); }),
              HasSubstr("'-p' needs a value"));
}

TEST(PerfScript, NamesMayHoldSpacesAndParentheses) {
  std::vector<PerfSample> samples;
  PerfScriptParser parser([&](const PerfSample& sample) { samples.push_back(sample); });
  for (const char* line : {"pool 1/2 x   10/12    5.000250: cpu-clock:u: ",
                           "\tffffffff81000000 read ([kernel.kallsyms])",
                           "\t  7f10 StubRoutines (1) (/a (b)/jitted-10-3.so)", "",
                           "   java 10/11  6.5: cycles:  7f20 LA;::b (/tmp/perf-10.map)"}) {
    parser.add_line(line);
  }
  parser.finish();

  ASSERT_EQ(samples.size(), 2);
  EXPECT_EQ(samples[0].thread, "pool 1/2 x");
  EXPECT_EQ(samples[0].tid, 12);
  EXPECT_EQ(samples[0].time, std::chrono::microseconds(5'000'250));
  ASSERT_EQ(samples[0].frames.size(), 2);
  EXPECT_TRUE(samples[0].frames[0].in_kernel);
  EXPECT_EQ(samples[0].frames[1].symbol, "StubRoutines (1)");
  EXPECT_EQ(samples[0].frames[1].file, "/a (b)/jitted-10-3.so");
  EXPECT_EQ(samples[1].frames.at(0).symbol, "LA;::b");
  EXPECT_TRUE(samples[1].frames[0].is_generated());
}

}  // namespace
}  // namespace jitsight::control
