#include "analysis/core/warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/core/live.h"
#include "analysis/core/recompiling.h"
#include "analysis/findings/waste.h"

namespace jitsight::analysis {
namespace {

constexpr double warming_up_share = 0.10, coarse_share = 0.01;
constexpr double collected_share = 0.10, unwatched_share = 0.10;

// Waiting threads say nothing about the compilers' share or their debug info.
std::uint64_t running(const Summary& summary) {
  return summary.samples - summary.activities[raw(Activity::waiting)];
}

// The events of which `part` is over `limit`, as "12% for dead-store, 40% for silent-store".
template <typename Part>
std::string events_over(const profile::Profile& profile, double limit, Part part) {
  std::string list;
  for (const profile::Event& event : profile.events) {
    if (!event.waste_kind() || part(event) <= limit) continue;
    list +=
        fmt::format("{}{:.0f}% for {}", list.empty() ? "" : ", ", 100 * part(event), event.name);
  }
  return list;
}

// A merged watch lives on in another, so it has not ended.
double collected_part(const profile::Event& event) {
  std::uint64_t ended = 0;
  for (const auto& [name, value] : event.counts) {
    if (name.starts_with("watch-") && name != "watch-merged") ended += value;
  }
  return share(event.count("watch-collected"), ended);
}

double unwatched_part(const profile::Event& event) {
  return share(event.count("tick-unmodelled") + event.count("tick-during-collection") +
                   event.count("tick-no-descriptor"),
               event.count("java-ticks"));
}

double backed_off_part(const profile::Event& event) {
  return share(event.count("tick-backed-off"), event.count("java-ticks"));
}

std::string why_no_samples(const profile::Profile& profile) {
  const auto has = [&](SampleKind kind) {
    return std::ranges::count(profile.events, kind, &profile::Event::kind) > 0;
  };
  if (profile.events.size() == 1 && has(SampleKind::lock_wait)) {
    return "The recording has no samples: no thread was seen to wait for a lock. '-e wall' shows "
           "all waits.";
  }
  if (profile.events.size() == 1 && has(SampleKind::live_object) &&
      !profile.events.front().counts.empty()) {
    return "The recording has no samples: no sampled object was reachable at its end. At the JVM's "
           "exit, local variables hold nothing any more: to see what they hold, end the recording "
           "earlier with -d.";
  }
  return std::string("The recording has no samples. Record for longer, or at a shorter interval") +
         (has(SampleKind::wall_time) ? "." : ". If the program mostly waits, use '-e wall'.");
}

}  // namespace

void warn_about_watches(profile::Profile& profile, bool filtered) {
  std::string few;
  for (const profile::Event& event : profile.events) {
    if (!event.waste_kind() || event.verdicts.size() >= least_verdicts) continue;
    few += fmt::format("{}{} for {}", few.empty() ? "" : ", ", event.verdicts.size(), event.name);
  }
  if (!few.empty()) {
    profile.warnings.push_back(
        {"too-few-verdicts",
         fmt::format("There are too few verdicts to rank findings: {}, where {} are needed. {} for "
                     "longer, or at a shorter interval such as '-i 1ms'.",
                     few, least_verdicts, filtered ? "Loosen the filters, or record" : "Record")});
  }
  if (const auto list = events_over(profile, collected_share, collected_part); !list.empty()) {
    profile.warnings.push_back(
        {"watches-collected",
         "Collections ended over a tenth of the watches: " + list +
             ". Those have no verdict, so pairs that lie far apart count for too little. A larger "
             "young generation (-Xmn) makes collections rarer."});
  }
  if (const auto list = events_over(profile, unwatched_share, unwatched_part); !list.empty()) {
    profile.warnings.push_back(
        {"ticks-unwatched", "Over a tenth of the ticks in Java code could not be watched: " + list +
                                ". The figures leave that time out. The counts of ticks say why."});
  }
  if (const auto list = events_over(profile, unwatched_share, backed_off_part); !list.empty()) {
    profile.warnings.push_back(
        {"backed-off",
         "Armed watchpoints slowed system calls or string copies, so some ticks in Java code were "
         "skipped to keep that near 4% of each thread's time: " +
             list + ". Those threads, and their pairs that lie far apart, count for too little."});
  }
}

void warn_about_run(profile::Profile& profile, const std::vector<Summary>& summaries,
                    bool will_be_filtered) {
  std::optional<std::size_t> best;
  const auto rank = [&](std::size_t i) {
    return std::pair(profile.events[i].kind == SampleKind::cpu_time, running(summaries[i]));
  };
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    // An event with a period counts something other than time.
    if (profile.events[i].period == 0 && running(summaries[i]) > 0 &&
        (!best || rank(i) > rank(*best)))
      best = i;
  }
  if (!best) return;
  const Summary& summary = summaries[*best];
  const double jit = share(summary.activities[raw(Activity::jit)], running(summary));
  if (jit < warming_up_share) return;
  // A figure only where it is the one that the report's split shows.
  const std::string amount =
      will_be_filtered || running(summary) != summary.samples
          ? "over a tenth of the time in which its threads ran"
          : fmt::format("{:.1f}% of the {} samples", 100 * jit, profile.events[*best].name);
  const profile::Event& event = profile.events[*best];
  const double jit_seconds = jit * double(running(summary)) * to_seconds(event.interval);
  if (const auto evidence = find_recompiling(profile, event, jit_seconds)) {
    profile.warnings.push_back(
        {"recompiling",
         fmt::format("The JIT compilers took {}, and got no further: {}. Look for what discards "
                     "compiled code, such as a call site whose target changes, or classes that "
                     "are redefined.",
                     amount, *evidence)});
    return;
  }
  profile.warnings.push_back(
      {"warming-up",
       fmt::format(
           "The JVM was still compiling new code: its JIT compilers took {}. For the steady "
           "state, record for longer and skip the start with --from.",
           amount)});
}

void warn_about_samples(profile::Profile& profile, const std::vector<Summary>& summaries,
                        bool filtered) {
  warn_about_live(profile);
  double coarse = 0;
  for (const Summary& summary : summaries) {
    coarse = std::max(coarse, share(summary.coarse, summary.samples));
  }
  if (coarse >= coarse_share) {
    profile.warnings.push_back(
        {"coarse-debug-info",
         fmt::format(
             "{:.0f}% of the samples are in code that has debug info at safepoints only. Their "
             "lines and inlined methods are worked out from the instructions, and stay with the "
             "caller where those do not tell. The compiled methods that --physical shows are "
             "certain. For full records, attach with 'jitsight record --recompile', which has the "
             "JVM compile its code again. Or start the JVM under 'jitsight record', or with "
             "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
             100 * coarse)});
  }
  const bool has_own_warning = std::ranges::any_of(profile.events, [](const profile::Event& event) {
    return event.has_accesses() || !is_examined(event);
  });
  if (!has_own_warning &&
      std::ranges::all_of(summaries, [](const Summary& s) { return s.samples == 0; })) {
    profile.warnings.push_back(
        {"no-samples", filtered ? "No sample passes the filters. Loosen them, or leave them out."
                                : why_no_samples(profile)});
  }
}

}  // namespace jitsight::analysis
