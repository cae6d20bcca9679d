#include "analysis/warnings.h"

#include <fmt/core.h>

#include <algorithm>

namespace jitsight::analysis {
namespace {

constexpr double warming_up_share = 0.10, coarse_share = 0.01;

// Waiting threads say nothing about the compilers' share or their debug records.
std::uint64_t running(const Summary& summary) {
  return summary.samples - summary.activities[raw(Activity::waiting)];
}

}  // namespace

void warn_about_run(profile::Profile& profile, const std::vector<Summary>& summaries) {
  if (summaries.empty()) return;
  const Summary& best = *std::ranges::max_element(summaries, {}, running);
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
  double coarse = 0;
  for (const Summary& summary : summaries) {
    coarse = std::max(coarse, share(summary.coarse, summary.samples));
  }
  if (coarse >= coarse_share) {
    profile.warnings.push_back(
        {"coarse-debug-info",
         fmt::format("{:.0f}% of the samples are in code that has debug records at safepoints "
                     "only, so their lines and inlined methods may be wrong. The compiled methods "
                     "that --physical shows are right. Start the JVM under 'jitsight record', or "
                     "with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
                     100 * coarse)});
  }
  if (std::ranges::all_of(summaries, [](const Summary& s) { return s.samples == 0; })) {
    profile.warnings.push_back(
        {"no-samples", filtered ? "No sample passes the filters. Loosen them, or leave them out."
                                : "The recording has no samples. Record for longer, at a shorter "
                                  "interval, or with '-e wall' if the program mostly waits."});
  }
}

}  // namespace jitsight::analysis
