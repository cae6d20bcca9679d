#include "analysis/core/live.h"

#include <fmt/core.h>

#include <algorithm>

namespace jitsight::analysis {

std::string describe_collections(const profile::Event& live) {
  // A recording with no counts ended with a full collection, or has no end and no samples.
  if (live.counts.empty()) return "";
  const std::uint64_t all = live.count("collections"), full = live.count("full-collections");
  std::string text =
      all == 0 ? "no collection" : fmt::format("{} collection{}", all, all == 1 ? "" : "s");
  if (all > 0) text += full == 0 ? ", none of them full" : fmt::format(", {} of them full", full);
  if (live.count("asked-concurrent") > 0)
    text += "; jitsight asked for a concurrent cycle at the end";
  if (const std::uint64_t earlier = live.count("asked-earlier"))
    text += fmt::format(", and for {} before it while objects piled up", earlier);
  if (live.count("asked-full") > 0) text += "; --full-gc asked for one at the end";
  if (live.count("heap-walks") > 0) text += "; --full-gc walked the heap at the end";
  return text;
}

void warn_about_live(profile::Profile& profile) {
  const auto live =
      std::ranges::find(profile.events, SampleKind::live_object, &profile::Event::kind);
  if (live == profile.events.end()) return;
  if (const std::uint64_t held = live->count("held-until-exit")) {
    profile.warnings.push_back(
        {"live-before-exit",
         fmt::format("{} of live's samples are of objects that piled up while the program ran, and "
                     "were let go at its end, as those in local variables are. They are shown as a "
                     "concurrent cycle found them at {:.1f} s, when they were reachable.",
                     held, double(live->count("last-earlier-ms")) / 1000)});
  }
  if (is_examined(*live)) return;
  const bool saw_none = live->count("collections") == 0;
  profile::Warning& warning = profile.warnings.emplace_back();
  warning.code = saw_none ? "live-no-collection" : "live-unexamined";
  warning.message = fmt::format(
      "{} --full-gc ends with a full collection, which examines every object, and stops the "
      "application for that long.",
      saw_none ? "live saw no collection, so it cannot tell garbage from objects in use, and ranks "
                 "nothing."
               : "live's objects are not yet examined: each outlived a collection, but promoted "
                 "garbage does so too. No concurrent cycle followed, which takes G1, ZGC or "
                 "Shenandoah, no -XX:+DisableExplicitGC, and the last file of a recording.");
}

}  // namespace jitsight::analysis
