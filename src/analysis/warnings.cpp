#include "analysis/warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/live.h"
#include "analysis/waste.h"

namespace jitsight::analysis {
namespace {

constexpr double warming_up_share = 0.10, coarse_share = 0.01;
constexpr double collected_share = 0.10, unwatched_share = 0.10;

// Waiting threads say nothing about the compilers' share or their debug records.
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

void warn_about_run(profile::Profile& profile, const std::vector<Summary>& summaries) {
  Summary best;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    // An event with a period counts something other than time.
    if (profile.events[i].period == 0 && running(summaries[i]) > running(best)) best = summaries[i];
  }
  const double jit = share(best.activities[raw(Activity::jit)], running(best));
  if (jit < warming_up_share) return;
  profile.warnings.push_back(
      {"warming-up",
       fmt::format("The JVM was still warming up: its JIT compilers took {:.0f}% of the running "
                   "time. For the steady state, record for longer and skip the start with --from.",
                   100 * jit)});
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
         fmt::format("{:.0f}% of the samples are in code that has debug records at safepoints "
                     "only, so their lines and inlined methods may be wrong. The compiled methods "
                     "that --physical shows are right. Attach with 'jitsight record --recompile', "
                     "which has the JVM compile its code again. Or start the JVM under 'jitsight "
                     "record', or with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
                     100 * coarse)});
  }
  const bool has_own_warning = std::ranges::any_of(profile.events, [](const profile::Event& event) {
    return event.waste_kind() || event.object_kind() || !is_examined(event);
  });
  if (!has_own_warning &&
      std::ranges::all_of(summaries, [](const Summary& s) { return s.samples == 0; })) {
    profile.warnings.push_back(
        {"no-samples", filtered ? "No sample passes the filters. Loosen them, or leave them out."
                                : "The recording has no samples. Record for longer, at a shorter "
                                  "interval, or with '-e wall' if the program mostly waits."});
  }
}

}  // namespace jitsight::analysis
