#include "analysis/core/recompiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/core/blamed_stack.h"

namespace jitsight::analysis {
namespace {

// The most compilations of one method, if most of the sampled ones are of methods with many.
// While warming up, a method passes through two tiers, each also for a loop that is running.
std::optional<std::size_t> most_compilations(const profile::Profile& profile,
                                             const profile::Event& event) {
  constexpr std::size_t many = 6;
  std::map<std::pair<std::string_view, std::int32_t>, std::set<std::uint32_t>> compilations;
  std::vector<bool> seen(profile.stacks.size());
  for (const profile::Sample& sample : event.samples) {
    const std::int32_t pid =
        profile.sources[profile.threads[raw(sample.thread)].source].process.pid;
    for (auto at = raw(sample.stack); at != 0 && !seen[at]; at = raw(profile.stacks[at].parent)) {
      seen[at] = true;
      const profile::Place& place = profile.places[raw(profile.stacks[at].place)];
      if (!place.is_compiled()) continue;
      compilations[{profile.method_of(profile.frames[place.first_frame]).signature, pid}].insert(
          place.compile_id);
    }
  }
  std::size_t all = 0, repeated = 0, most = 0;
  for (const auto& [method, ids] : compilations) {
    all += ids.size();
    if (ids.size() >= many) repeated += ids.size();
    most = std::max(most, ids.size());
  }
  return 2 * repeated > all ? std::optional(most) : std::nullopt;
}

// With the kind of its physical frame. Null if the stack has no Java code.
std::pair<const profile::Method*, recording::PlaceKind> innermost_java(
    const profile::Profile& profile, StackId stack) {
  for (; stack != StackId{}; stack = profile.stacks[raw(stack)].parent) {
    const PlaceId place = profile.stacks[raw(stack)].place;
    const profile::Frame& frame = profile.frames_of(place).front();
    if (is_java(frame)) return {&profile.method_of(frame), profile.places[raw(place)].kind};
  }
  return {};
}

// The Java time of one half of the recording.
struct Half {
  std::map<std::string_view, double> methods;
  double all = 0, unoptimized = 0;
};

struct Progress {
  Half early, late;
  std::map<std::string_view, double> unoptimized;  // By method.
};

Progress measure_progress(const profile::Profile& profile, const profile::Event& event) {
  const auto [first, last] = std::ranges::minmax(event.samples, {}, &profile::Sample::time);
  const Nanos middle = first.time + (last.time - first.time) / 2;
  Progress progress;
  for (const profile::Sample& sample : event.samples) {
    if (sample.state.waiting) continue;
    const auto [method, kind] = innermost_java(profile, sample.stack);
    if (!method) continue;
    Half& half = sample.time < middle ? progress.early : progress.late;
    const auto weight = double(sample.weight);
    half.methods[method->name] += weight;
    half.all += weight;
    if (kind == recording::PlaceKind::c2) continue;
    half.unoptimized += weight;
    if (!method->name.starts_with("java.lang.invoke."))
      progress.unoptimized[method->name] += weight;
  }
  return progress;
}

// A warm-up reaches new methods, or moves the old ones into optimized code. Code may also be
// discarded before any sample lands in it.
bool is_stalled(const Half& early, const Half& late) {
  constexpr double least_samples = 30;
  if (std::min(early.all, late.all) < least_samples) return false;
  double fresh = 0;
  for (const auto& [name, weight] : late.methods)
    fresh += early.methods.contains(name) ? 0 : weight;
  const double before = early.unoptimized / early.all, after = late.unoptimized / late.all;
  return fresh <= 0.1 * late.all && after >= 0.25 && after >= 0.75 * before;
}

}  // namespace

// Callers are discarded along with what they inlined, and may be compiled more often than it. So
// the method to name is the one that runs unoptimized.
std::optional<std::string> find_recompiling(const profile::Profile& profile,
                                            const profile::Event& event, double jit_seconds) {
  const Progress progress = measure_progress(profile, event);
  const auto slowest = std::ranges::max_element(progress.unoptimized, {},
                                                [](const auto& entry) { return entry.second; });
  const bool has_slowest = slowest != progress.unoptimized.end();
  std::string evidence;
  if (const auto count = most_compilations(profile, event))
    evidence = fmt::format("one method was sampled in {} compilations", *count);
  // One large method can take the compiler half a second.
  else if (jit_seconds >= 0.7 && has_slowest && is_stalled(progress.early, progress.late))
    evidence = "the same methods ran throughout";
  else
    return std::nullopt;
  if (!has_slowest) return evidence;
  return fmt::format("{}, and {} ran unoptimized the longest", evidence, slowest->first);
}

}  // namespace jitsight::analysis
