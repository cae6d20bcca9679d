// Call trees and method totals.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>
#include <set>

#include "analysis/core/report.h"
#include "support/checks.h"
#include "support/recorded.h"

namespace jitsight::tests {
namespace {

using namespace analysis;
using profile::Kind;
using recording::PlaceKind;
using Weights = std::map<std::string, std::uint64_t>;

// The stacks of a tree that was folded by label, with ';' after each frame.
Weights stacks_of(const CallTree& tree, const Labels& labels) {
  Weights stacks;
  for (CallTree::Index i = 1; i < tree.size(); ++i) {
    std::string path;
    for (const auto node : tree.path_to(i)) path += labels.texts[tree[node].key] + ";";
    if (tree[i].self > 0) {
      EXPECT_TRUE(stacks.emplace(path, tree[i].self).second) << path << " has two nodes";
    }
  }
  return stacks;
}

Weights stacks_of(const Recorded& recorded, const Request& request) {
  const Report report = make_report(recorded.load(), request);
  return stacks_of(report.focused_tree(report.profile.events[0], FoldBy::label), report.labels);
}

std::vector<MethodTotal> methods_of(const Report& report) {
  return rank_methods(report.tree(report.profile.events[0], FoldBy::frame), report.labels,
                      report.request.sort);
}

TEST(CallTree, AgreesWithCountingEachSampleByItself) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint32_t>& seeds) {
    Recorded r;
    const ThreadId threads[] = {r.thread("x", true), r.thread("y", true), r.thread("x", true)};
    // Samples extend each other's stacks, as in a real recording.
    std::vector<std::vector<std::string>> names{{}};
    Weights stacks, selves, totals;
    for (const std::uint32_t seed : seeds) {
      const std::uint32_t parent = seed % names.size(), weight = 1 + seed % 7,
                          thread = seed / 7 % 3;
      const std::string name(1, char('a' + seed / 21 % 3));
      r.sample(
          {r.java(name, seed % 2 ? PlaceKind::c1 : PlaceKind::c2)},
          {.thread = threads[thread], .stack = StackId(parent), .weight = weight, .state = {}});
      auto& frames = names.emplace_back(std::vector(names[parent]));
      frames.push_back("App." + name);
      std::string path = thread == 1 ? "[y];" : "[x];";
      for (const std::string& frame : frames) path += frame + ";";
      stacks[path] += weight;
      selves[frames.back()] += weight;
      for (const auto& frame : std::set(frames.begin(), frames.end())) totals[frame] += weight;
    }
    const Request request{.naming = {.threads = true}};
    RC_ASSERT(stacks_of(r, request) == stacks);
    const Report report = make_report(r.load(), request);
    for (const MethodTotal& method : methods_of(report)) {
      const std::string& name = report.labels.text(method.label);
      RC_ASSERT(method.self == selves[name] && method.total == totals[name]);
      RC_ASSERT(method.kinds[raw(Kind::c1)] + method.kinds[raw(Kind::c2)] == method.total);
      totals.erase(name);
    }
    RC_ASSERT(totals.empty());
  }));
}

TEST(CallTree, LinesAndSignaturesTellFramesApartOnlyOnRequest) {
  Recorded r;
  r.sample({r.java("f", PlaceKind::c2, 0)}, 1);
  r.sample({r.place({.kind = PlaceKind::c2, .scopes = {{r.method("f", "(I)V"), 5}}})}, 2);
  EXPECT_EQ(stacks_of(r, {}), (Weights{{"App.f;", 3}}));
  EXPECT_EQ(stacks_of(r, {.naming = {.lines = true}}),
            (Weights{{"App.f:10;", 1}, {"App.f:11;", 2}}));
  EXPECT_EQ(stacks_of(r, {.naming = {.signatures = true}}),
            (Weights{{"App.f();", 1}, {"App.f(int);", 2}}));
}

TEST(CallTree, CallersEndAtTheOutermostMatchEvenIfItIsInlined) {
  Recorded r;
  const PlaceId f = r.java("f"), main = r.java("main");
  const PlaceId holder =
      r.place({.kind = PlaceKind::c2,
               .scopes = {{r.method("g"), 0}, {r.method("f"), 0}, {r.method("h"), 0}}});
  r.sample({main, f, holder, f}, 1);
  r.sample({main, holder, f}, 2);
  r.sample({main}, 4);
  const Report report = make_report(r.load(), {.callers = "f"});
  const CallTree tree = report.focused_tree(report.profile.events[0], FoldBy::label);
  EXPECT_EQ(stacks_of(tree, report.labels),
            (Weights{{"App.main;App.f;", 1}, {"App.main;App.g;App.f;", 2}}));
  EXPECT_EQ(stacks_of(invert(tree, 1), report.labels),
            (Weights{{"App.f;App.main;", 1}, {"App.f;App.g;App.main;", 2}}));
  EXPECT_EQ(stacks_of(invert(tree, 3), report.labels),
            (Weights{{"App.f;App.main;", 1}, {"App.f;App.g;", 2}}));
}

TEST(CallTree, PruningJoinsKindsFirstAndKeepsTheTotals) {
  Recorded r;
  const PlaceId main = r.java("main");
  r.sample({main, r.java("hot", PlaceKind::c1)}, 2);
  r.sample({main, r.java("hot", PlaceKind::c2)}, 2);
  r.sample({main, r.java("cold")}, 2);
  const Report report = make_report(r.load(), {});
  const CallTree tree =
      prune(report.tree(report.profile.events[0], FoldBy::frame), report.labels, 3);
  EXPECT_EQ(stacks_of(tree, report.labels), (Weights{{"App.main;App.hot;", 4}}));
  EXPECT_EQ(tree.total(), 6U);
}

TEST(CallTree, RefusesMoreFramesThanItsLimit) {
  CallTree tree;
  for (std::size_t i = 0; i < max_tree_frames; ++i) tree.child(0, 1);
  EXPECT_THAT(refusal([&] { tree.child(0, 1); }), testing::HasSubstr("Narrow the report"));
}

TEST(Methods, ARecursiveMethodCountsOnceAsItsInnermostKindAtAnyDepth) {
  Recorded r;
  std::vector places(300'000, r.java("f", PlaceKind::interpreted));
  places.push_back(r.java("f", PlaceKind::c2));
  r.sample(places, 5);
  const auto methods = methods_of(make_report(r.load(), {}));
  ASSERT_EQ(methods.size(), 1U);
  EXPECT_EQ(methods[0].total, 5U);
  EXPECT_EQ(methods[0].kinds[raw(Kind::c2)], 5U);
  EXPECT_EQ(methods[0].kinds[raw(Kind::interpreted)], 0U);
}

}  // namespace
}  // namespace jitsight::tests
