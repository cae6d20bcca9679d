// What the account of memory shows to pile up: threads, class loaders and malloc's free chunks.
#include <functional>

#include "analysis/core/memory_history.h"
#include "analysis/findings/rules.h"

namespace jitsight::analysis {
namespace {

using recording::MemoryUse;
using enum recording::MemoryPart;
using History = std::vector<MemoryUse>;

std::string size_of(std::uint64_t bytes) { return describe_weight(bytes, WeightUnit::bytes); }

// Over the last three quarters, or 0 unless each of them has its part in it.
template <typename Measure>
double steady_growth(const History& history, Measure measure) {
  constexpr std::size_t least_looks = 4;
  if (history.size() < least_looks) return 0;
  const auto at_quarter = [&](int quarter) {
    const Nanos time =
        history.front().time + (history.back().time - history.front().time) / 4 * quarter;
    const auto after = std::ranges::upper_bound(history, time, {}, &MemoryUse::time);
    const auto before = double(std::invoke(measure, after[-1]));
    if (after == history.end()) return before;
    return before + (double(std::invoke(measure, *after)) - before) *
                        to_seconds(time - after[-1].time) /
                        to_seconds(after->time - after[-1].time);
  };
  const double growth = at_quarter(4) - at_quarter(1);
  for (int quarter = 1; quarter < 4; ++quarter) {
    if (at_quarter(quarter + 1) - at_quarter(quarter) < growth / 7) return 0;
  }
  return growth;
}

// On the line under which the JVM allocated most in a method that starts like that, if any did.
Finding finding_of(const Subject& subject, std::string rule, std::string_view method,
                   std::uint64_t bytes, const MemoryUse& last) {
  const Program& program = subject.program;
  std::vector<std::uint8_t> places;
  for (const profile::Place& place : subject.profile.places)
    places.push_back(!method.empty() &&
                     program.method(FrameIndex(place.first_frame)).name.starts_with(method));
  const std::vector<std::uint8_t> is_under = profile::bits_of_stacks(subject.profile, places);
  Tally tally;
  for (const Sampled& sampled : subject.stacks) {
    if (is_under[raw(sampled.stack)])
      tally.add(program, sampled, program.blame.frame_of(sampled.stack));
  }
  Finding finding =
      tally.samples > 0
          ? subject.finding(rule, tally)
          : Finding{
                .evidence = {}, .is_shown = true, .rule = std::move(rule), .event = subject.index};
  finding.stake = finding.share = share(bytes, last.resident());
  finding.figures = {{rough_percent(finding.share), "of the resident memory"}};
  finding.evidence.push_back({"bytes", bytes});
  return finding;
}

std::uint64_t growth_of(const History& history, recording::MemoryPart part) {
  return history.back()[part] - std::min(history.front()[part], history.back()[part]);
}

}  // namespace

std::vector<Finding> memory_growth_rule(const Subject& subject) {
  constexpr double least_threads = 30, least_loaders = 50, least_free_growth = 48 << 20;
  constexpr std::uint64_t much_free = 96 << 20;
  // Once, with native-live if it is there.
  const bool has_live = std::ranges::count(subject.profile.events, SampleKind::native_block,
                                           &profile::Event::kind) > 0;
  if (subject.event.kind != (has_live ? SampleKind::native_block : SampleKind::native_allocation))
    return {};
  const History history = memory_history(subject.profile);
  if (history.empty()) return {};
  const MemoryUse &first = history.front(), &last = history.back();
  std::vector<Finding> findings;

  if (steady_growth(history, &MemoryUse::threads) >= least_threads) {
    const std::uint64_t bytes = growth_of(history, thread_stacks);
    Finding& finding = findings.emplace_back(
        finding_of(subject, "thread-growth", "java.lang.Thread.start0", bytes, last));
    finding.title = "Threads pile up";
    finding.why = fmt::format(
        "Their number rose all through the recording, from {} to {}, and their stacks grew by {}. "
        "A pool that is still growing looks the same.",
        grouped(first.threads), grouped(last.threads), size_of(bytes));
    finding.fix =
        "Shut down each executor, timer or client that is made for one task, or share one that has "
        "a bound.";
    finding.evidence.insert(finding.evidence.end(),
                            {{"threads_before", std::uint64_t{first.threads}},
                             {"threads", std::uint64_t{last.threads}}});
  }
  if (steady_growth(history, &MemoryUse::class_loaders) >= least_loaders) {
    const std::uint64_t bytes = growth_of(history, metaspace);
    Finding& finding = findings.emplace_back(finding_of(
        subject, "class-loader-growth", "java.lang.ClassLoader.defineClass", bytes, last));
    finding.title = "Class loaders pile up";
    finding.why = fmt::format(
        "Their number rose all through the recording, from {} to {}, and metaspace grew by {}. "
        "They are still reachable, or no collection has unloaded them yet.",
        grouped(first.class_loaders), grouped(last.class_loaders), size_of(bytes));
    finding.fix =
        "Load or compile each script, template or plug-in once, and keep the result. If they must "
        "come and go, '-e live' shows what stays.";
    finding.evidence.insert(finding.evidence.end(),
                            {{"class_loaders_before", std::uint64_t{first.class_loaders}},
                             {"class_loaders", std::uint64_t{last.class_loaders}}});
  }
  const bool is_much = last[malloc_free] >= std::max(much_free, last.resident() / 5);
  if (subject.event.sampler == "glibc" &&
      (is_much || steady_growth(history, [](const MemoryUse& use) { return use[malloc_free]; }) >=
                      least_free_growth)) {
    Finding& finding = findings.emplace_back(
        finding_of(subject, "malloc-fragmentation", "", last[malloc_free], last));
    finding.title = "malloc keeps memory that has been freed";
    finding.why = fmt::format(
        "An estimated {} in glibc's arenas is free but still resident, against {} at the start. "
        "glibc returns only the end of an arena, so one block in use holds all that is below it.",
        size_of(last[malloc_free]), size_of(first[malloc_free]));
    finding.fix =
        "Run 'jcmd PID System.trim_native_heap', or start the JVM with "
        "-XX:TrimNativeHeapInterval=10000, where the JDK has them. MALLOC_ARENA_MAX=2 or jemalloc "
        "keeps less.";
  }
  return findings;
}

}  // namespace jitsight::analysis
