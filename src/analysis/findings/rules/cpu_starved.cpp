// Threads that could run, and have no CPU to run on.
#include "analysis/findings/breakdowns.h"
#include "analysis/findings/rules.h"

namespace jitsight::analysis {

std::vector<Finding> cpu_starved_rule(const Subject& subject) {
  // A burst of work, or a compiler beside the program, makes threads queue for a while.
  constexpr double least_share = 0.3;
  constexpr std::uint64_t least_samples = 30;
  const auto& waits = subject.program.report.waits[subject.index];
  if (!waits) return {};
  const auto wait = std::ranges::find(waits->findings, Reason::run_queue, &Wait::reason);
  if (wait == waits->findings.end() || wait->weight < least_samples ||
      share(wait->weight, subject.whole) < least_share)
    return {};

  Finding finding = subject.finding("cpu-starved", wait->where, double(wait->weight), wait->weight);
  const recording::Progress total = profile::total_cost(subject.profile.sources);
  const bool is_throttled = 10 * total.throttled_periods > total.cpu_periods;
  const double tick = to_seconds(subject.event.interval);
  finding.call.reset();
  finding.title = "Threads wait for a CPU";
  finding.why = fmt::format(
      "{} were ready to run for {}, and the JVM's threads ran for {}. This is the commonest line, "
      "and no cause.",
      wait->threads > 0 ? counted(wait->threads, "thread") : "Threads",
      rough_duration(tick * double(wait->weight)), rough_duration(tick * double(waits->running)));
  finding.fix = "Give the JVM more CPUs, run less beside it, or use less CPU time.";
  finding.evidence.insert(finding.evidence.end(), {count_or_null("threads", wait->threads),
                                                   {"seconds", tick * double(wait->weight)},
                                                   {"periods", total.cpu_periods},
                                                   {"throttled_periods", total.throttled_periods}});
  if (is_throttled) {
    finding.why += fmt::format(" The cgroup's CPU limit throttled it in {} of {} periods.",
                               grouped(total.throttled_periods), grouped(total.cpu_periods));
    finding.fix = "Raise the container's CPU limit, or run fewer threads.";
  } else {
    // Each finding in CPU time is a part of the cause, and so comes first.
    finding.stake *= 0.02;
  }
  return {std::move(finding)};
}

}  // namespace jitsight::analysis
