#include "analysis/findings/waste.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/core/proportion.h"
#include "analysis/core/source_paths.h"
#include "analysis/core/summary.h"

namespace jitsight::analysis {
namespace {

using profile::Verdict;
using profile::WasteKind;

enum class Pattern : std::uint8_t { same_line, two_lines, bulk };

// By kind, then by pattern.
constexpr std::string_view meanings[3][3] = {
    {"This line overwrites its own earlier value, which was not read by this thread: unless "
     "another thread reads it, store only the last value, or compute it when it is needed.",
     "The first line's value is not read by this thread before the second overwrites it: unless "
     "another thread reads it, the first store and the work behind it can go.",
     "An array is filled or copied, and then overwritten, not read by this thread in between: "
     "unless another thread reads it, fill or copy only the part that is used."},
    {"This line stores the value that this thread last stored there: if it is costly to compute, "
     "keep the result, and compute it again only when its inputs change.",
     "The second line stores the value that this thread stored there at the first: one of the two, "
     "and the work behind it, may not be needed.",
     "A fill or copy writes what this thread last wrote there: reuse the array as it is, or write "
     "only the part that changed."},
    {"This line reads the same unchanged data again in this thread: if it repeats a search or a "
     "computation, keep the result or use a better data structure.",
     "The second line reads the value that this thread read at the first: if both derive the same "
     "result from it, pass that on.",
     "The same unchanged array is copied or read again in this thread: share it, or copy only the "
     "part that changed."}};

struct Group {
  WastedPair finding;
  bool same_line = false;
  // By the paths of the two accesses, and then by their stacks.
  std::map<std::uint64_t, std::map<std::pair<StackId, StackId>, std::uint64_t>> weights;
};

StackId wasted_stack(WasteKind kind, const Verdict& verdict) {
  return kind == WasteKind::dead_store ? verdict.first : verdict.second;
}

WastedPair finish(const Group& group, const profile::Profile& profile, const Blame& blame,
                  WasteKind kind) {
  WastedPair finding = group.finding;
  finding.paths = group.weights.size();
  for (const auto& [path, by_stacks] : group.weights) {
    std::uint64_t weight = 0;
    for (const auto& [stacks, part] : by_stacks) weight += part;
    if (weight <= finding.path_weight) continue;
    const auto [first, second] =
        std::ranges::max_element(by_stacks, {}, [](const auto& e) { return e.second; })->first;
    finding.path_weight = weight;
    finding.first = blame.of(first);
    finding.second = blame.of(second);
  }
  const BlamedStack& wasted = kind == WasteKind::dead_store ? finding.first : finding.second;
  const Pattern pattern = is_bulk_access(profile, wasted.stack) ? Pattern::bulk
                          : group.same_line                     ? Pattern::same_line
                                                                : Pattern::two_lines;
  finding.meaning = meanings[raw(kind)][raw(pattern)];
  return finding;
}

std::vector<WastedPair> group_pairs(const profile::Profile& profile, const profile::Event& event,
                                    const Blame& blame, WasteKind kind) {
  SourcePaths paths(profile);
  std::map<std::uint64_t, Group> groups;
  for (const Verdict& verdict : event.verdicts) {
    if (!verdict.wasted) continue;
    std::uint32_t first = paths.line_of(blame.frame_of(verdict.first));
    std::uint32_t second = paths.line_of(blame.frame_of(verdict.second));
    // Two lines that take turns with one value are one cause, whichever was sampled.
    if (kind != WasteKind::dead_store && first > second) std::swap(first, second);
    Group& group = groups[pair_key(first, second)];
    group.same_line = first == second;
    group.finding.weight += verdict.weight;
    group.finding.time += verdict.time_weight;
    ++group.finding.verdicts;
    const std::uint32_t first_path = paths.path_of(verdict.first);
    group.weights[pair_key(first_path, paths.path_of(verdict.second))]
                 [{verdict.first, verdict.second}] += verdict.weight;
  }
  std::vector<WastedPair> findings;
  findings.reserve(groups.size());
  for (const auto& [lines, group] : groups) findings.push_back(finish(group, profile, blame, kind));
  return findings;
}

// From the event's samples, which are its wasted accesses.
std::vector<WastefulMethod> rank_wasteful_methods(const profile::Profile& profile,
                                                  const profile::Event& event, const Blame& blame) {
  std::map<std::string_view, WastefulMethod> by_signature;
  for (const profile::Sample& sample : event.samples) {
    const profile::Frame& frame = profile.frames[raw(blame.frame_of(sample.stack))];
    WastefulMethod& method = by_signature[profile.method_of(frame).signature];
    method.method = frame.method;
    method.own += sample.weight;
  }
  std::vector<WastefulMethod> methods;
  methods.reserve(by_signature.size());
  for (const auto& [signature, method] : by_signature) methods.push_back(method);
  std::ranges::stable_sort(methods, std::greater(), &WastefulMethod::own);
  methods.resize(std::min(methods.size(), max_wasteful_methods));

  std::vector<std::uint8_t> of_place(profile.places.size());
  for (std::size_t place = 0; place < of_place.size(); ++place) {
    for (const profile::Frame& frame : profile.frames_of(PlaceId(place))) {
      for (std::size_t i = 0; i < methods.size(); ++i) {
        const std::string& signature = profile.methods[raw(methods[i].method)].signature;
        if (profile.method_of(frame).signature == signature) of_place[place] |= 1U << i;
      }
    }
  }
  const std::vector<std::uint8_t> of_stack = profile::bits_of_stacks(profile, of_place);
  for (const profile::Sample& sample : event.samples) {
    for (std::size_t i = 0; i < methods.size(); ++i) {
      if (of_stack[raw(sample.stack)] >> i & 1) methods[i].total += sample.weight;
    }
  }
  std::ranges::stable_sort(methods, std::greater(), &WastefulMethod::total);
  return methods;
}

const std::string& physical_method(const profile::Profile& profile, StackId stack) {
  return profile.method_of(profile.frames_of(profile.stacks[raw(stack)].place).front()).signature;
}

// Each is a share of the time in Java code.
void divide_cpu_time(const profile::Profile& profile, const profile::Event& cpu,
                     profile::Event& event) {
  std::unordered_map<std::string_view, std::uint64_t> times, accesses;
  std::uint64_t java_time = 0;
  for (const profile::Sample& sample : cpu.samples) {
    if (sample.state.jvm != recording::JvmState::java) continue;
    times[physical_method(profile, sample.stack)] += sample.weight;
    java_time += sample.weight;
  }
  for (const Verdict& v : event.verdicts) accesses[physical_method(profile, v.first)] += v.weight;
  for (Verdict& verdict : event.verdicts) {
    const std::string& method = physical_method(profile, verdict.first);
    verdict.time_weight = share(times[method], java_time) * share(verdict.weight, accesses[method]);
  }
}

// Ticks with no access of this kind nearby put none of their time at stake.
void divide_ticks(profile::Event& event) {
  std::uint64_t all = 0;
  for (const Verdict& verdict : event.verdicts) all += verdict.weight;
  const double armed = std::min(1.0, share(event.count("tick-armed"), event.count("java-ticks")));
  for (Verdict& verdict : event.verdicts) verdict.time_weight = armed * share(verdict.weight, all);
}

}  // namespace

std::string_view describe(WasteKind kind) {
  constexpr std::string_view texts[] = {
      "stores are not read by this thread before it overwrites them",
      "stores write the value that this thread last wrote there",
      "loads read the value that this thread last read there"};
  return texts[raw(kind)];
}

void exclude_ordered_stores(profile::Profile& profile) {
  for (profile::Event& event : profile.events) {
    if (event.waste_kind() != WasteKind::dead_store) continue;
    std::uint64_t excluded = 0;
    for (Verdict& verdict : event.verdicts) {
      if (!verdict.wasted || !is_ordered_store(profile, verdict.first)) continue;
      verdict.wasted = false;
      ++excluded;
    }
    if (excluded == 0) continue;
    if (event.count("ordered-stores") == 0) event.counts.push_back({"ordered-stores", 0});
    event.counts.back().value += excluded;
  }
}

void sample_wasted_accesses(profile::Profile& profile) {
  for (profile::Event& event : profile.events) {
    const auto kind = event.waste_kind();
    if (!kind) continue;
    event.samples.clear();
    for (const Verdict& verdict : event.verdicts) {
      if (!verdict.wasted) continue;
      event.samples.push_back({verdict.time, verdict.weight, verdict.thread,
                               wasted_stack(*kind, verdict), Verdict::state, false});
    }
  }
}

void estimate_times(profile::Profile& profile) {
  const auto cpu = std::ranges::find(profile.events, "cpu", &profile::Event::name);
  for (profile::Event& event : profile.events) {
    if (event.weighting == "time") {
      divide_ticks(event);
    } else if (cpu != profile.events.end() && !event.verdicts.empty()) {
      divide_cpu_time(profile, *cpu, event);
    }
  }
}

WasteReport find_waste(const profile::Profile& profile, const profile::Event& event) {
  WasteReport waste;
  waste.kind = event.waste_kind().value_or(WasteKind{});
  waste.verdicts = event.verdicts.size();
  Proportion wasted;
  for (const Verdict& verdict : event.verdicts) {
    wasted.add(double(verdict.weight), verdict.wasted);
    if (verdict.wasted) waste.wasted_weight += verdict.weight;
    if (verdict.time_weight > 0) waste.knows_time = true;
  }
  waste.fraction = wasted.value();
  waste.margin = wasted.margin();
  if (!waste.has_enough_verdicts()) return waste;

  const Blame blame(profile, Blame::Libraries::as_own);
  waste.methods = rank_wasteful_methods(profile, event, blame);
  waste.findings = group_pairs(profile, event, blame, waste.kind);
  // By time, weights are times already, and free of rounding.
  const bool by_estimate = event.weighting != "time";
  std::ranges::stable_sort(waste.findings, std::greater(), [&](const WastedPair& finding) {
    return std::pair(by_estimate ? finding.time : 0, finding.weight);
  });
  waste.all_findings = waste.findings.size();
  waste.findings.resize(std::min(waste.all_findings, max_findings));
  return waste;
}

}  // namespace jitsight::analysis
