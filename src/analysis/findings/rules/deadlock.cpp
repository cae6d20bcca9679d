// Threads that wait for each other's locks.
#include "analysis/findings/breakdowns.h"
#include "analysis/findings/rules.h"

namespace jitsight::analysis {

std::vector<Finding> deadlock_rule(const Subject& subject) {
  const profile::Profile& profile = subject.profile;
  std::vector<Finding> findings;
  for (const Deadlock& deadlock : subject.program.report.deadlocks[subject.index]) {
    if (findings.size() == shown_findings) break;
    const auto& links = deadlock.links;
    std::uint64_t weight = 0;
    for (const profile::Sample& sample : subject.event.samples) {
      const bool is_stuck = sample.time >= deadlock.first_seen &&
                            std::ranges::count(links, sample.thread, &Deadlock::Link::thread) > 0;
      weight += is_stuck ? sample.weight : 0;
    }
    // So that each event names the cycle by the same link.
    const auto first = std::ranges::min(
        links, {}, [&](const auto& link) { return profile.threads[raw(link.thread)].tid; });
    Finding& finding =
        findings.emplace_back(subject.finding("deadlock", first.where, double(weight), 0));
    // It never ends, whatever share of this recording it has.
    finding.stake = 2;
    finding.basis = fmt::format("first seen at {:.1f} s", to_seconds(deadlock.first_seen));
    finding.title = "A deadlock of " + counted(links.size(), "thread");
    finding.why = "Each thread waits for a lock that the next holds.";
    finding.fix = "Take these locks in one order everywhere.";
    finding.evidence = evidence_of(profile, deadlock);
    for (std::size_t i = 0; i < links.size(); ++i) {
      finding.stacks.push_back(
          {fmt::format("[{}] waits for [{}]", profile.threads[raw(links[i].thread)].name,
                       profile.threads[raw(links[(i + 1) % links.size()].thread)].name),
           links[i].where});
    }
  }
  return findings;
}

}  // namespace jitsight::analysis
