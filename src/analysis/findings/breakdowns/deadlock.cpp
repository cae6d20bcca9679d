// Threads that wait for each other's locks. People get these from the rule of the same name.
#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {

Evidence evidence_of(const profile::Profile& profile, const Deadlock& deadlock) {
  const auto& links = deadlock.links;
  std::vector<Evidence> waits;
  for (std::size_t i = 0; i < links.size(); ++i) {
    waits.push_back({{"thread", profile.threads[raw(links[i].thread)].name},
                     {"holder", profile.threads[raw(links[(i + 1) % links.size()].thread)].name}});
    add_place(waits.back(), links[i].where);
  }
  return {{"first_seen_seconds", to_seconds(deadlock.first_seen)}, {"waits", std::move(waits)}};
}

std::optional<Breakdown> deadlock_breakdown(const Report& report, std::size_t index) {
  if (report.deadlocks[index].empty()) return std::nullopt;
  Breakdown breakdown{.list_key = "deadlocks"};
  for (const Deadlock& deadlock : report.deadlocks[index])
    breakdown.list.push_back({evidence_of(report.profile, deadlock)});
  return breakdown;
}

}  // namespace jitsight::analysis
