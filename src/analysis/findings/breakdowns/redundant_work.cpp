// Dead stores, silent stores and redundant loads.
#include <cmath>

#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {
namespace {

// What the two accesses of a pair did, by WasteKind.
constexpr std::pair<const char*, const char*> roles[] = {
    {"stored, and not read by this thread", "overwritten"},
    {"stored", "stored again"},
    {"loaded", "loaded again"}};

Finding finding_of(const WasteReport& waste, const WastedPair& pair) {
  const std::string part = percent(pair.weight, waste.wasted_weight);
  Finding finding{.evidence = {{"share", share(pair.weight, waste.wasted_weight)},
                               {"time_at_stake", nullptr},
                               {"verdicts", pair.verdicts},
                               {"paths", pair.paths},
                               {"meaning", std::string(pair.meaning)}},
                  .at = pair.first.blamed,
                  .figures = {{part, "of the waste"}},
                  .why = std::string(pair.meaning),
                  .stacks = {{roles[raw(waste.kind)].first, pair.first},
                             {roles[raw(waste.kind)].second, pair.second}},
                  .is_sequence = true};
  add_pair(finding.evidence, pair.first, pair.second);
  finding.headline = {part, "of this waste is in ", ". " + finding.why};
  if (waste.knows_time) {
    finding.evidence[1].value = pair.time;
    finding.figures.push_back({rough_percent(pair.time), "of the Java time at stake"});
    finding.headline = {rough_percent(pair.time), "of the Java time is at stake in ",
                        ". " + finding.why};
  }
  finding.basis = counted(pair.verdicts, "verdict");
  if (pair.paths > 1) {
    finding.note = fmt::format("The heaviest of {} pairs of stacks, with {} of this finding.",
                               grouped(pair.paths), percent(pair.path_weight, pair.weight));
  }
  return finding;
}

Table methods_of(const Report& report, const WasteReport& waste) {
  Table table{"Where the waste is", {"own", "total", "method"}, 2};
  for (const auto [id, own, total] : waste.methods) {
    table.rows.push_back({percent(own, waste.wasted_weight), percent(total, waste.wasted_weight),
                          report.name_of(report.profile.methods[raw(id)])});
  }
  return table;
}

}  // namespace

std::optional<Breakdown> redundant_work_breakdown(const Report& report, std::size_t index) {
  if (!report.wastes[index]) return std::nullopt;
  const WasteReport& waste = *report.wastes[index];
  const profile::Event& event = report.profile.events[index];
  Breakdown breakdown{
      .list_key = "findings",
      .summary = {{"verdicts", waste.verdicts},
                  {"fraction", waste.fraction},
                  {"margin", waste.margin},
                  {"meaning", "This fraction of " + std::string(describe(waste.kind)) + "."}},
      .answer = "too few verdicts to tell",
      .heading = "Findings (" + event.name + ")"};
  if (!waste.has_enough_verdicts()) {
    breakdown.heading += fmt::format(": too few verdicts to rank, {} of the {} needed.",
                                     waste.verdicts, least_verdicts);
    return breakdown;
  }
  breakdown.answer =
      fmt::format("{} ± {:.1f} of {}{}", rough_percent(waste.fraction),
                  std::ceil(1000 * waste.margin) / 10, describe(waste.kind),
                  event.weighting.empty() ? "" : " (weighted by " + event.weighting + ")");
  std::uint64_t shown = 0, shown_weight = 0;
  for (const WastedPair& pair : waste.findings) {
    Finding& finding = breakdown.list.emplace_back(finding_of(waste, pair));
    finding.is_shown = shown < shown_findings && pair.verdicts >= least_finding_samples;
    shown += finding.is_shown;
    shown_weight += finding.is_shown ? pair.weight : 0;
  }
  if (shown == 0) {
    breakdown.heading += waste.findings.empty()
                             ? ": none."
                             : fmt::format(": too few verdicts to rank. No pair was seen {} times.",
                                           least_finding_samples);
    return breakdown;
  }
  breakdown.heading += waste.knows_time ? ", by the time at stake" : ", by accesses";
  if (!waste.knows_time) breakdown.notes = {"Record cpu as well to rank them by time."};
  if (shown > 1) breakdown.tables = {methods_of(report, waste)};
  if (shown < waste.all_findings) {
    breakdown.rest =
        fmt::format("{} more, with {} of the waste", grouped(waste.all_findings - shown),
                    percent(waste.wasted_weight - shown_weight, waste.wasted_weight));
  }
  return breakdown;
}

}  // namespace jitsight::analysis
