// Threads that wait for each other's locks.
#include "analysis/findings/rules.h"

namespace jitsight::analysis {

std::optional<Findings> deadlock_rule(const Report& report, std::size_t index) {
  if (report.deadlocks[index].empty()) return std::nullopt;
  Findings findings{.list_key = "deadlocks", .heading = "Deadlocks", .is_urgent = true};
  for (const auto& [links, first_seen] : report.deadlocks[index]) {
    Finding finding{.evidence = {{"first_seen_seconds", to_seconds(first_seen)}},
                    .is_shown = findings.list.size() < shown_findings,
                    .title = "A deadlock of " + counted(links.size(), "thread"),
                    .at = links.front().where.blamed,
                    .basis = fmt::format("first seen at {:.1f} s", to_seconds(first_seen)),
                    .why =
                        "Each thread waits for a lock that the next holds. Take these locks in one "
                        "order everywhere."};
    std::vector<Evidence> waits;
    for (std::size_t i = 0; i < links.size(); ++i) {
      const std::string &thread = report.profile.threads[raw(links[i].thread)].name,
                        &holder =
                            report.profile.threads[raw(links[(i + 1) % links.size()].thread)].name;
      add_place(waits.emplace_back(Evidence{{"thread", thread}, {"holder", holder}}),
                links[i].where);
      finding.stacks.push_back(
          {fmt::format("[{}] waits for [{}]", thread, holder), links[i].where});
    }
    finding.evidence.push_back({"waits", std::move(waits)});
    finding.headline = {grouped(links.size()), "threads are in a deadlock in ", ". " + finding.why};
    findings.list.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace jitsight::analysis
