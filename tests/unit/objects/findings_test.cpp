#include "analysis/core/report.h"
#include "profile/merge.h"
#include "recording/writer.h"
#include "support/checks.h"
#include "support/memory_file.h"
#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using namespace std::chrono_literals;
using recording::Relation;
using testing::ElementsAre;
using Row = recording::Access;

struct Accessed : tests::Recorded {
  explicit Accessed(const std::string& event) {
    contents.events.front().status = {event, "look-ahead", 4ms, 0, "time"};
  }

  MemberId field(const std::string& type, const std::string& name) {
    const auto id = MemberId(contents.members.size() + 1);
    contents.members.push_back({id, MemberKind::field, type, name});
    return id;
  }

  StackId at(const std::string& method) { return stack({java(method)}); }

  StackId made(const std::string& method, const std::string& type, std::uint32_t count) {
    const PlaceId leaf = place({.kind = PlaceKind::allocated_type, .name = "L" + type + ";"});
    sample({java(method), leaf},
           {.weight = 16 * std::uint64_t{count}, .state = {}, .count = count});
    return contents.stacks.back().id;
  }

  void add(int count, const Row& row) {
    auto& rows = contents.events.front().accesses;
    rows.insert(rows.end(), count, row);
  }

  Report report() const { return make_report(load(), {}); }
};

// "Node.next App.make App.scan 30"
std::vector<std::string> outline(const Report& report, const std::vector<ObjectFinding>& findings) {
  const profile::Profile& profile = report.profile;
  const auto name = [&](const BlamedStack& access) {
    return profile.method_of(profile.frames[raw(access.blamed)]).name;
  };
  std::vector<std::string> lines;
  for (const ObjectFinding& f : findings) {
    lines.push_back(name_of(profile.members[raw(f.member)]) + " " +
                    (f.first ? name(*f.first) : "?") + " " + name(f.second) + " " +
                    std::to_string(f.weight));
  }
  return lines;
}

TEST(Objects, FindingsJoinAcrossRecordingsByName) {
  Accessed one("objects"), two("objects");
  two.add(5, {.second = two.at("other"), .member = two.field("Other", "x")});
  for (Accessed* r : {&one, &two}) {
    r->add(30, {.first = r->made("make", "p/Node", 100),
                .second = r->at("scan"),
                .member = r->field("p/Node", "next")});
  }
  const Report report = make_report(profile::merge({one.load(), two.load()}), {});
  EXPECT_THAT(outline(report, report.objects[0]->findings),
              ElementsAre("p.Node.next App.make App.scan 60", "Other.x ? App.other 5"));
  EXPECT_EQ(report.objects[0]->bloat.at(0).allocations, 200);
}

TEST(Objects, BloatNeedsBothManyAllocationsAndCost) {
  Accessed r("objects");
  const MemberId x = r.field("T", "x");
  const StackId scan = r.at("scan");
  r.add(1, {.first = r.made("often", "T", 69'900), .second = scan, .member = x});
  r.add(69, {.first = r.made("costly", "T", 100), .second = scan, .member = x});
  r.add(30, {.first = r.made("both", "T", 30'000), .second = scan, .member = x});
  const Report report = r.report();
  const Bloat& top = report.objects[0]->bloat.at(0);
  EXPECT_THAT(outline(report, {top.accesses}), ElementsAre("T.x App.both App.scan 30"));
  EXPECT_DOUBLE_EQ(top.score, 0.3);
}

TEST(Numa, ASiteAddsUpItsAccessLinesAndRanksByMismatch) {
  Accessed r("numa");
  r.contents.events.front().status.counts = {{"nodes", 2}};
  const MemberId x = r.field("T", "x");
  const StackId far = r.made("far", "T", 1), near = r.made("near", "T", 1);
  r.add(30, {.first = far, .second = r.at("read"), .member = x, .cpu_node = 1});
  r.add(10, {.first = far, .second = r.at("fill"), .member = x});
  r.add(90, {.first = near, .second = r.at("read"), .member = x, .page_node = 1, .cpu_node = 1});
  const Report report = r.report();
  const ObjectReport& numa = *report.objects[0];
  EXPECT_THAT(outline(report, numa.sites),
              ElementsAre("T.x App.far App.read 40", "T.x App.near App.read 90"));
  EXPECT_EQ(std::pair(numa.sites[0].match(), numa.sites[0].mismatch), std::pair(10UL, 30UL));
}

TEST(Numa, TwoRecordingsOfOneNodeStillHaveNothingToFind) {
  Accessed r("numa");
  r.contents.events.front().status.counts = {{"nodes", 1}};
  EXPECT_TRUE(
      make_report(profile::merge({r.load(), r.load()}), {}).objects[0]->has_nothing_to_find());
}

TEST(Reuse, GapsFallInBucketsByWeight) {
  Gaps gaps;
  gaps.add(31us, 1);
  gaps.add(32us, 2);
  gaps.add(1h, 7);
  EXPECT_EQ(std::tuple(gaps.weights[0], gaps.weights[1], gaps.weights.back()), std::tuple(1, 2, 7));
}

TEST(FalseSharing, BothOrdersAreOneFindingUnlessBothThreadsWriteBothFields) {
  Accessed r("false-sharing");
  const ThreadId main{1}, other = r.thread("other", true);
  const MemberId x = r.field("T", "x"), y = r.field("T", "y");
  const StackId at_x = r.at("setX"), at_y = r.at("setY");
  const auto follows = [&](int count, ThreadId thread, MemberId first, MemberId second) {
    r.add(count, {.thread = thread,
                  .first = first == x ? at_x : at_y,
                  .second = second == x ? at_x : at_y,
                  .member = second,
                  .first_member = first,
                  .first_thread = thread == main ? other : main,
                  .relation = first == second ? Relation::same_bytes : Relation::same_object});
  };
  follows(20, other, x, y);
  EXPECT_FALSE(r.report().objects[0]->findings.at(0).both_ways);
  follows(10, main, y, x);
  const Report report = r.report();
  EXPECT_THAT(outline(report, report.objects[0]->findings),
              ElementsAre("T.y App.setX App.setY 30"));
  EXPECT_TRUE(report.objects[0]->findings[0].both_ways);
  follows(10, main, x, x);
  follows(10, main, y, y);
  EXPECT_THAT(r.report().objects[0]->findings, ElementsAre());
}

TEST(Accesses, EveryColumnComesBackFromTheFile) {
  const auto parts = [](const Row& r) {
    return std::tuple(r.time, r.thread, r.weight, r.first, r.second, r.member, r.writes, r.site,
                      r.page_node, r.cpu_node, r.gap, r.first_member, r.first_thread, r.relation,
                      r.distance);
  };
  const Row full{1s,
                 ThreadId{2},
                 3,
                 StackId{4},
                 StackId{5},
                 MemberId{6},
                 1,
                 SiteEvidence::observed,
                 7,
                 8,
                 9s,
                 MemberId{10},
                 ThreadId{11},
                 Relation::neighbours,
                 12};
  const tests::MemoryFile file;
  recording::Writer writer(file.open());
  for (const auto& rows : {std::vector{full, Row{}}, std::vector{Row{}}}) {
    for (const Row& row : rows) writer.add_access("reuse", row);
    writer.flush();
  }
  const auto rows = recording::parse(file.bytes(), "test").events.at(0).accesses;
  ASSERT_EQ(rows.size(), 3);
  EXPECT_TRUE(parts(rows[0]) == parts(full));
  EXPECT_TRUE(parts(rows[1]) == parts(Row{}) && parts(rows[2]) == parts(Row{}));
}

TEST(Accesses, IdsThatTheRecordingLacksAreUnknown) {
  Accessed r("objects");
  r.add(3,
        {.thread = ThreadId{9}, .first = StackId{9}, .second = StackId{9}, .member = MemberId{9}});
  const Report report = r.report();
  EXPECT_EQ(name_of(report.profile.members.at(raw(report.objects[0]->findings.at(0).member))),
            "[unknown]");
}

}  // namespace
}  // namespace jitsight::analysis
