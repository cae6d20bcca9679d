#include "analysis/core/recompiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/core/blamed_stack.h"

namespace jitsight::analysis {
namespace {

// The method with the most compilations, if most of the sampled ones are of methods with many.
// While warming up, a method passes through two tiers, each also for a loop that is running.
std::optional<std::pair<std::string, std::size_t>> find_recompiled(const profile::Profile& profile,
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
  std::size_t all = 0, repeated = 0;
  std::pair<std::string, std::size_t> most;
  for (const auto& [method, ids] : compilations) {
    all += ids.size();
    if (ids.size() >= many) repeated += ids.size();
    if (ids.size() > most.second) most = {std::string(method.first), ids.size()};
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

// A warm-up reaches new methods, or moves the old ones into optimized code. Code may also be
// discarded before any sample lands in it. Returns the method that stays behind the most.
std::optional<std::string> find_stalled(const profile::Profile& profile,
                                        const profile::Event& event) {
  struct Half {
    std::map<std::string_view, double> methods;
    double all = 0, unoptimized = 0;
  };
  const auto [first, last] = std::ranges::minmax(event.samples, {}, &profile::Sample::time);
  const Nanos middle = first.time + (last.time - first.time) / 2;
  Half early, late;
  std::map<std::string_view, double> behind;
  for (const profile::Sample& sample : event.samples) {
    if (sample.state.waiting) continue;
    const auto [method, kind] = innermost_java(profile, sample.stack);
    if (!method) continue;
    Half& half = sample.time < middle ? early : late;
    const auto weight = double(sample.weight);
    half.methods[method->name] += weight;
    half.all += weight;
    if (kind == recording::PlaceKind::c2) continue;
    half.unoptimized += weight;
    if (!method->name.starts_with("java.lang.invoke.")) behind[method->name] += weight;
  }
  constexpr double least_samples = 30;
  if (std::min(early.all, late.all) < least_samples || behind.empty()) return std::nullopt;
  double fresh = 0;
  for (const auto& [name, weight] : late.methods)
    fresh += early.methods.contains(name) ? 0 : weight;
  const double before = early.unoptimized / early.all, after = late.unoptimized / late.all;
  if (fresh > 0.1 * late.all || after < 0.25 || after < 0.75 * before) return std::nullopt;
  return std::string(
      std::ranges::max_element(behind, {}, [](const auto& entry) { return entry.second; })->first);
}

}  // namespace

std::optional<std::string> find_recompiling(const profile::Profile& profile,
                                            const profile::Event& event, double jit_seconds) {
  if (const auto again = find_recompiled(profile, event)) {
    return fmt::format("{} was sampled in {} compilations", again->first, again->second);
  }
  // One large method can take the compiler half a second.
  const auto stalled = jit_seconds >= 0.7 ? find_stalled(profile, event) : std::nullopt;
  if (!stalled) return std::nullopt;
  return "the same methods ran throughout, and " + *stalled + " stayed out of optimized code";
}

}  // namespace jitsight::analysis
