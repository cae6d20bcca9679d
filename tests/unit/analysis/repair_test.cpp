// Each test assembles a few instructions by hand, and says which bytecodes they were made from.
#include "analysis/repair/repair.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/annotate/annotation.h"
#include "profile/merge.h"
#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using profile::Trust;
using testing::ElementsAre;
using testing::FieldsAre;

const std::string idiv_rdi = "\x48\xf7\xff", add_rax_rsi = "\x48\x03\xc6", ret = "\xc3";
const std::string load_rax_from_0x18 = "\x48\x8b\x46\x18";
const std::string divides = "\x1e\x20\x6d\xad";  // lload_0, lload_2, ldiv, lreturn
const std::string adds = "\x1e\x20\x61\xad";
const std::string gets_field = "\x2a\xb4\x01\x01\xad";

// App.loop calls App.first at bci 0 and App.second at bci 3, and adds at bci 6. Both are inlined,
// and the only debug record is that of the sum.
struct Compiled : tests::Recorded {
  Compiled(const std::string& first, const std::string& second, const std::string& bytes) {
    contents.bodies = {{loop,
                        "\xb8\x01\x01\xb8\x02\x02\x61\xad",
                        {{0, "App", "first", "()V"}, {3, "App", "second", "()V"}}},
                       {method("first"), first},
                       {method("second"), second}};
    contents.codes = {{.compile_id = 7,
                       .method = loop,
                       .header_bytes = 12,
                       .bytes = bytes + add_rax_rsi + ret,
                       .scopes = {{0, loop, 6}},
                       .records = {{std::uint32_t(bytes.size() + add_rax_rsi.size()), 1}},
                       .mentioned = {contents.bodies[1].method, contents.bodies[2].method}}};
  }

  void sample_at(std::uint64_t offset) {
    sample(
        {place({.kind = PlaceKind::c2, .scopes = {{loop, 6}}, .offset = offset, .compile_id = 7})});
  }

  MethodId loop = method("loop");
};

using Blamed = std::tuple<std::string, int, Trust>;

Blamed leaf_of(const Report& report, std::size_t sample = 0) {
  const profile::Profile& profile = report.profile;
  const StackId stack = profile.events.at(0).samples.at(sample).stack;
  const profile::Frame frame = profile.frames_of(profile.stacks[raw(stack)].place).back();
  return {profile.method_of(frame).name, frame.bci, frame.trust};
}

TEST(Repair, ADivisionGoesToTheMethodThatDividesThoughItHasNoRecord) {
  Compiled compiled(adds, divides, idiv_rdi);
  compiled.sample_at(0);
  compiled.sample_at(idiv_rdi.size());
  compiled.sample_at(idiv_rdi.size() + add_rax_rsi.size());

  const Report report = make_report(compiled.load(), {});

  EXPECT_THAT(leaf_of(report, 0), FieldsAre("App.second", 2, Trust::repaired));
  EXPECT_THAT(leaf_of(report, 1), FieldsAre("App.second", 2, Trust::repaired));
  EXPECT_THAT(leaf_of(report, 2), FieldsAre("App.loop", 6, Trust::exact));
  EXPECT_THAT(report.trusts[0].all, ElementsAre(0, 1, 0, 2, 0));
  EXPECT_THAT(leaf_of(make_report(compiled.load(), {.repair = false})),
              FieldsAre("App.loop", 6, Trust::exact));
}

TEST(Repair, TwoMethodsThatDivideLeaveTheTimeOnTheirCallerAndAreNamed) {
  Compiled compiled(divides, divides, idiv_rdi);
  compiled.sample_at(0);

  const Report report = make_report(compiled.load(), {});

  EXPECT_THAT(leaf_of(report), FieldsAre("App.loop", testing::_, Trust::doubtful));
  std::vector<std::string> names;
  for (const MethodId id : report.trusts[0].doubts.at(0).candidates) {
    names.push_back(report.profile.methods[raw(id)].name);
  }
  EXPECT_THAT(names, ElementsAre("App.first", "App.second"));
}

TEST(Repair, ADivisionThatNoBytecodeExplainsIsDoubtful) {
  Compiled compiled(adds, adds, idiv_rdi);
  compiled.sample_at(0);
  EXPECT_THAT(leaf_of(make_report(compiled.load(), {})), FieldsAre("App.loop", 6, Trust::doubtful));
}

TEST(Repair, ALoadGoesToTheFieldWithItsOffset) {
  Compiled compiled(gets_field, gets_field, load_rax_from_0x18);
  compiled.contents.bodies[1].references = {{1, "App", "wanted", "J", 0x18}};
  compiled.contents.bodies[2].references = {{1, "App", "other", "J", 0x20}};
  compiled.sample_at(load_rax_from_0x18.size());
  EXPECT_THAT(leaf_of(make_report(compiled.load(), {})),
              FieldsAre("App.first", 1, Trust::repaired));
}

// xor rcx, r10; shr rcx, 20
const std::string xor_and_shift = "\x49\x33\xca\x48\xc1\xe9\x14";
const std::string hashes = "\x1e\x20\x83\x04\x7d\xad";  // lload_0, lload_2, lxor, iconst_1, lushr
const std::string stores_reference = "\x2a\x2b\xb5\x01\x01\xb1";

TEST(Repair, TheStepsOfAWriteBarrierGoToTheStoreAndNotToArithmeticNearby) {
  using namespace std::string_literals;
  const std::string skip = "\x74\x00"s, test_rcx = "\x48\x85\xc9";
  const std::string tests_marking = "\x41\x80\x7f\x40\x00"s;  // cmp byte [r15+0x40], 0
  // shr r10, 9; add rdi, r10; cmp byte [rdi], 2
  const std::string reads_card = "\x49\xc1\xea\x09\x49\x03\xfa\x80\x3f\x02";
  const std::pair<std::string, std::uint64_t> steps[] = {{tests_marking + skip, 0},
                                                         {xor_and_shift + skip, 3},
                                                         {xor_and_shift + test_rcx + skip, 7},
                                                         {reads_card, 4}};
  for (const auto& [bytes, offset] : steps) {
    Compiled compiled(stores_reference, hashes, bytes);
    compiled.contents.bodies[1].references = {{2, "App", "kept", "Ljava/lang/Object;", 0x10}};
    compiled.sample_at(offset);
    EXPECT_THAT(leaf_of(make_report(compiled.load(), {})),
                FieldsAre("App.first", 2, Trust::repaired))
        << "sampled at " << offset;
  }
}

TEST(Repair, TheSameShiftWithNoBranchOnItIsTheProgramsOwn) {
  Compiled compiled(stores_reference, hashes, xor_and_shift);
  compiled.sample_at(xor_and_shift.size());
  EXPECT_THAT(leaf_of(make_report(compiled.load(), {})),
              FieldsAre("App.second", 4, Trust::repaired));
}

TEST(Repair, AfterAnAttachADivisionGoesToTheOneCandidateThatDivides) {
  for (const bool is_ambiguous : {false, true}) {
    Compiled compiled(is_ambiguous ? divides : adds, divides, idiv_rdi);
    compiled.contents.codes[0].is_coarse = true;
    compiled.contents.codes[0].records.clear();
    compiled.sample_at(0);
    compiled.contents.places.back().coarse = true;
    const profile::Profile profile = make_report(compiled.load(), {}).profile;
    const StackId stack = profile.events[0].samples[0].stack;
    const profile::Frame leaf = profile.frames_of(profile.stacks[raw(stack)].place).back();
    EXPECT_EQ(profile.method_of(leaf).name, is_ambiguous ? "App.loop" : "App.second");
    EXPECT_EQ(leaf.trust, is_ambiguous ? profile::Trust::doubtful : profile::Trust::repaired);
  }
}

TEST(Repair, MergedRecordingsKeepTheirOwnCode) {
  Compiled one(divides, adds, idiv_rdi), other(adds, divides, idiv_rdi);
  one.sample_at(0);
  other.sample_at(0);
  const Report report = make_report(profile::merge({one.load(), other.load()}), {});
  EXPECT_EQ(std::get<0>(leaf_of(report, 0)), "App.first");
  EXPECT_EQ(std::get<0>(leaf_of(report, 1)), "App.second");
}

TEST(Repair, WithoutMachineCodeTheReportSaysSo) {
  Compiled compiled(adds, divides, idiv_rdi);
  compiled.sample_at(0);
  compiled.contents.codes.clear();
  const Report report = make_report(compiled.load(), {});
  EXPECT_THAT(leaf_of(report), FieldsAre("App.loop", 6, Trust::exact));
  EXPECT_THAT(tests::warning_codes(report.profile), ElementsAre("no-machine-code"));
}

TEST(Repair, RandomCodeLosesNoSampleAndKeepsThePhysicalFrame) {
  std::mt19937 random(1);
  const auto noise = [&](std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = char(random());
    return bytes;
  };
  constexpr std::uint32_t size = 200;
  for (int round = 0; round < 300; ++round) {
    Compiled compiled(noise(random() % 40), noise(random() % 40), noise(size));
    recording::Code& code = compiled.contents.codes[0];
    code.records.clear();
    for (std::uint32_t end = random() % 9; end < size; end += random() % 20) {
      const auto caller = std::uint32_t(random() % (code.scopes.size() + 1));
      code.scopes.push_back({caller, MethodId(1 + random() % 3), int(random() % 12) - 2});
      code.records.push_back({end, std::uint32_t(random() % (code.scopes.size() + 1))});
    }
    for (std::uint32_t offset = 0; offset < size + 9; ++offset) compiled.sample_at(offset);

    const Report report = make_report(compiled.load(), {});

    program::Sources no_sources({});
    const Annotator annotator(report, report.profile.events[0], no_sources);
    ASSERT_EQ(annotator.annotate("App.loop", {.is_whole = true}).total, size + 9) << round;
  }
}

}  // namespace
}  // namespace jitsight::analysis
