// The own lines that allocate the most, and those whose objects pile up.
#include "analysis/core/live.h"
#include "analysis/findings/rules.h"

namespace jitsight::analysis {
namespace {

struct Site {
  Tally tally;
  std::map<std::string_view, std::uint64_t> types;  // Their bytes.
};

// Those with no own frame are by the innermost library line.
std::vector<Site> sites_of(const Subject& subject) {
  const Program& program = subject.program;
  std::map<std::uint64_t, Site> by_line;
  for (const Sampled& sampled : subject.stacks) {
    const FrameIndex at = program.blame.frame_of(sampled.stack);
    if (!is_java(program.frame(at))) continue;
    Site& site = by_line[program.line_number(at)];
    site.tally.add(program, sampled, at);
    site.types[program.method(innermost_frame(program.leaf_of(sampled.stack))).type] +=
        sampled.weight;
  }
  std::vector<Site> sites;
  for (auto& [line, site] : by_line) {
    if (subject.stands_out(site.tally)) sites.push_back(std::move(site));
  }
  return sites;
}

// A call that allocates a little of everything is a whole job that the library does.
bool is_one_thing(const Program& program, const Finding& finding, const Site& site) {
  if (!finding.call || !is_outside_jdk(program.method(*finding.call).name)) return true;
  return std::ranges::any_of(
      site.types, [&](const auto& type) { return 2 * type.second >= site.tally.weight; });
}

// "1.2 GiB, 80% of it as byte[]"
std::string describe_bytes(Finding& finding, const Site& site) {
  const auto& [type, bytes] =
      *std::ranges::max_element(site.types, {}, [](const auto& entry) { return entry.second; });
  finding.evidence.insert(finding.evidence.end(),
                          {{"bytes", site.tally.weight},
                           {"objects", site.tally.count},
                           {"type", std::string(type)},
                           {"type_share", share(bytes, site.tally.weight)}});
  return fmt::format("{}, {:.0f}% of it as {}",
                     describe_weight(site.tally.weight, WeightUnit::bytes),
                     100 * share(bytes, site.tally.weight), type.substr(type.rfind('.') + 1));
}

}  // namespace

std::vector<Finding> allocation_rule(const Subject& subject) {
  // Every program has a line that allocates the most. It is news only if that costs time.
  constexpr double least_share = 0.1, least_cost = 0.03;
  if (subject.event.kind != SampleKind::allocation || !subject.event.has_types()) return {};
  const GcCost gc(subject.program.report);
  // The rule for exceptions has those bytes, on the line that throws.
  const std::vector<std::uint8_t> is_backtrace = find_backtraces(subject.profile);
  std::vector<Finding> findings;
  for (const Site& site : sites_of(subject)) {
    Finding finding = subject.finding("allocation", site.tally);
    const auto bytes = double(site.tally.weight);
    if (!site.tally.where.own || finding.share < least_share ||
        gc.of_bytes(bytes, finding.share) < least_cost ||
        !is_one_thing(subject.program, finding, site) || is_backtrace[raw(site.tally.where.stack)])
      continue;
    finding.title = fmt::format(
        "A line allocates {} a second",
        describe_weight(std::uint64_t(std::min(bytes / gc.seconds, 1e18)), WeightUnit::bytes));
    finding.why = fmt::format("That is {}. {}", describe_bytes(finding, site), gc.describe());
    finding.fix = finding.call
                      ? "Keep the result of this call, or use a form of it that fills a buffer "
                        "which you reuse."
                      : "Reuse the object or buffer, or make it only as large as is needed.";
    finding.evidence.insert(
        finding.evidence.end(),
        {{"gc_pauses", gc.pauses}, {"gc_pause_share", gc.paused_share}, {"gc_cpu_share", nullptr}});
    if (gc.cpu_share) finding.evidence.back().value = *gc.cpu_share;
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::vector<Finding> heap_leak_rule(const Subject& subject) {
  if (subject.event.kind != SampleKind::live_object || !subject.event.has_types() ||
      !is_examined(subject.event))
    return {};
  const GcCost gc(subject.program.report);
  std::vector<Finding> findings;
  for (const Site& site : sites_of(subject)) {
    // A cache that filled once has only early objects, and a ring or a queue only late ones.
    const auto has = [&](int quarter) { return (site.tally.slices >> (4 * quarter) & 0xf) != 0; };
    if (!(has(1) && has(2) && has(3))) continue;
    Finding& finding = findings.emplace_back(subject.finding("heap-leak", site.tally));
    finding.title = "Objects pile up";
    finding.why = fmt::format(
        "This line made them all through the recording, and they were still reachable at its end: "
        "{}. {}",
        describe_bytes(finding, site), gc.describe());
    finding.fix =
        "Find the collection or listener that keeps them, and remove them from it or give it a "
        "bound.";
  }
  return findings;
}

}  // namespace jitsight::analysis
