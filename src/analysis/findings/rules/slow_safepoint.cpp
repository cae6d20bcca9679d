// Code that runs on for long after the JVM has asked all threads to stop, while the others stand.
#include "analysis/findings/rules.h"

namespace jitsight::analysis {

std::vector<Finding> slow_safepoint_rule(const Subject& subject) {
  // A thread that has just got a CPU back is about to stop.
  constexpr Nanos grace = std::chrono::milliseconds(1);
  if (!subject.has_cpu_time) return {};
  const Program& program = subject.program;
  struct Culprit {
    Tally tally;
    std::set<const recording::Safepoint*> delayed;
  };
  std::map<std::uint32_t, Culprit> methods;
  for (const profile::Sample& sample : subject.event.samples) {
    if (sample.safepoint != profile::SafepointPhase::reaching || sample.state.waiting ||
        sample.state.in_kernel || sample.state.jvm != recording::JvmState::java)
      continue;
    const auto* safepoint = profile::safepoint_at(
        subject.profile.sources[subject.profile.threads[raw(sample.thread)].source], sample.time);
    if (!safepoint || sample.time - safepoint->start < grace) continue;
    const FrameIndex at = program.blame.frame_of(sample.stack);
    Culprit& culprit = methods[program.method_number(at)];
    culprit.tally.add(
        program, {.stack = sample.stack, .weight = sample.weight, .samples = sample.weight}, at);
    culprit.delayed.insert(safepoint);
  }

  std::vector<Finding> findings;
  const double run_seconds = methods.empty() ? 0 : GcCost(program.report).seconds;
  for (const auto& [method, culprit] : methods) {
    const auto& [tally, delayed] = culprit;
    double waited = 0, longest = 0;
    for (const recording::Safepoint* safepoint : delayed) {
      waited += to_seconds(safepoint->to_reach);
      longest = std::max(longest, to_seconds(safepoint->to_reach));
    }
    // Several threads may be late at once, and other code for a part of the time.
    const double seconds =
        std::min(waited, double(tally.weight) * to_seconds(subject.event.interval));
    const double weight = double(subject.whole) * std::min(seconds / run_seconds, 1.0);
    if (run_seconds <= 0 || !subject.stands_out(weight, tally.samples)) continue;
    Finding& finding = findings.emplace_back(
        subject.finding("slow-safepoint", tally.where, weight, tally.samples));
    finding.figures.front().of = "of the run";
    finding.stake = finding.share;
    finding.title = "The other threads wait for this code to reach a safepoint";
    finding.why = fmt::format(
        "It ran on for about {} in all after the JVM had asked its threads to stop. It held up {}, "
        "and the slowest took {} to reach.",
        rough_duration(seconds), counted(delayed.size(), "safepoint"), rough_duration(longest));
    finding.fix =
        "Split the loop, copy or fill into shorter ones. A loop over an int has no safepoint on "
        "JDK 8, or with the Serial and Parallel collectors, unless the JVM has "
        "-XX:+UseCountedLoopSafepoints.";
    finding.evidence.insert(finding.evidence.end(), {{"seconds", seconds},
                                                     {"safepoints", std::uint64_t{delayed.size()}},
                                                     {"longest_seconds_to_reach", longest}});
  }
  return findings;
}

}  // namespace jitsight::analysis
