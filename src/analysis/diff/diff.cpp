#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/diff/shares.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/pattern.h"

namespace jitsight::analysis {
namespace {

using Pair = SharePair;

struct Paired {
  std::vector<std::string_view> methods;
  std::vector<Pair> self, total;
};

// The texts of each report's labels are in order.
Paired pair_up(const Diff& diff, const Shares& before, const Shares& after) {
  const auto &old_texts = diff.before.labels.texts, &new_texts = diff.after.labels.texts;
  Paired paired;
  for (std::size_t i = 0, k = 0; i < old_texts.size() || k < new_texts.size();) {
    const bool in_old =
        k == new_texts.size() || (i < old_texts.size() && old_texts[i] <= new_texts[k]);
    const bool in_new = !in_old || (k < new_texts.size() && old_texts[i] == new_texts[k]);
    const Pair total{in_old ? before.total[i] : Share{}, in_new ? after.total[k] : Share{}};
    if (total.before.value > 0 || total.after.value > 0) {
      paired.methods.emplace_back(in_old ? old_texts[i] : new_texts[k]);
      paired.self.push_back({in_old ? before.self[i] : Share{}, in_new ? after.self[k] : Share{}});
      paired.total.push_back(total);
    }
    i += in_old;
    k += in_new;
  }
  return paired;
}

// A method that grew by itself comes before the callers that grew with it, and of those the
// innermost, which has the smallest share, comes first.
void rank(std::vector<MethodChange>& methods, SortBy sort) {
  std::ranges::stable_sort(methods, std::greater(), [&](const MethodChange& method) {
    const Change& leading = method.leading(sort);
    const Change& sorted = sort == SortBy::self ? method.self : method.total;
    return std::tuple(leading.size() > 0, sorted.is_significant(), leading.is_significant(),
                      std::abs(leading.size()), -method.total.after);
  });
}

bool is_warming_up(const Report& report) {
  return std::ranges::count(report.profile.warnings, "warming-up", &profile::Warning::code) > 0;
}

EventDiff::Side side_of(std::size_t event, const Shares& shares) {
  double seconds = 0;
  for (const Run& run : shares.runs) seconds += run.seconds / double(shares.runs.size());
  return {event, shares.whole, shares.observations, shares.runs.size(), seconds};
}

std::vector<double> amounts_of(const profile::Event& event, const Shares& shares, bool per_second) {
  double step = 1;
  if (event.unit == WeightUnit::samples && !is_collapsed(event)) {
    step = double(event.period != 0 ? event.period : event.interval.count());
  }
  std::vector<double> amounts;
  for (const Run& run : shares.runs) {
    amounts.push_back(run.weight * step / (per_second ? std::max(run.seconds, 1e-3) : 1));
  }
  return amounts;
}

void compare_totals(const Diff& diff, const Shares& before, const Shares& after, EventDiff& event) {
  const profile::Event& first = diff.before.profile.events[event.before.event];
  const profile::Event& second = diff.after.profile.events[event.after.event];
  if (first.has_accesses() || first.unit != second.unit) return;
  const bool is_count = first.unit == WeightUnit::samples;
  if (is_count && (is_collapsed(first) != is_collapsed(second) ||
                   (first.period == 0) != (second.period == 0))) {
    return;
  }
  const auto judge = [&](bool per_second) {
    return judge_totals(before, amounts_of(first, before, per_second), after,
                        amounts_of(second, after, per_second));
  };
  const auto grew = [](const TotalChange& total) {
    return total.is_significant() && total.after > total.before;
  };
  event.total = judge(false);
  const bool is_time = is_count && first.period == 0 && !is_collapsed(first);
  event.total_unit = is_time ? WeightUnit::nanoseconds : first.unit;
  if (!grew(*event.total) || first.kind == SampleKind::wall_time) return;
  // Two single runs may be of different lengths. Whoever gives several means them to be alike.
  const bool are_alike = std::min(before.runs.size(), after.runs.size()) > 1;
  const bool has_times = event.before.seconds > 0 && event.after.seconds > 0;
  event.total_regressed =
      are_alike || is_in_use(first.kind) || (!is_count && has_times && grew(judge(true)));
}

EventDiff compare(const Diff& diff, std::size_t before_index, std::size_t after_index) {
  const Shares before = measure_shares(diff.before, before_index);
  const Shares after = measure_shares(diff.after, after_index);
  const Paired paired = pair_up(diff, before, after);
  const profile::Event& recorded = diff.before.profile.events[before_index];

  EventDiff event;
  event.name = recorded.name;
  event.before = side_of(before_index, before);
  event.after = side_of(after_index, after);
  event.warming_up = recorded.unit == WeightUnit::samples && !recorded.has_accesses() &&
                     (is_warming_up(diff.before) || is_warming_up(diff.after)) &&
                     // Several runs show for themselves what warming up does.
                     std::min(before.runs.size(), after.runs.size()) == 1;
  event.noise = ShareNoise(before, after, paired.self, paired.total, event.warming_up);
  if (recorded.waste_kind() && before.whole > 0 && after.whole > 0) {
    event.wasted = event.noise.judge_self({before.all, after.all});
  }
  compare_totals(diff, before, after, event);
  for (std::size_t i = 0; i < paired.methods.size(); ++i) {
    const Pair& total = paired.total[i];
    const MethodChange& method = event.methods.emplace_back(
        MethodChange{std::string(paired.methods[i]), event.noise.judge_self(paired.self[i]),
                     event.noise.judge_total(total)});
    const Change steady = event.noise.judge_total({{{total.before.value}}, {{total.after.value}}});
    if (method.total.noise > steady.noise) {
      event.unsteadiness[method.method] = method.total.noise / steady.noise;
    }
  }
  rank(event.methods, diff.before.request.sort);
  return event;
}

void warn_about_noise(Diff& diff) {
  bool has_one_run = false;
  for (const EventDiff& event : diff.events) {
    has_one_run |= (event.before.runs == 1 && event.before.seconds > 0) ||
                   (event.after.runs == 1 && event.after.seconds > 0);
    if (!event.has_too_few_samples()) continue;
    diff.warnings.push_back(
        {"too-few-samples",
         fmt::format("{} has {:.0f} samples before and {:.0f} after, which is too few to show any "
                     "but the largest changes. Record for longer, or with a shorter interval.",
                     event.name, event.before.observations, event.after.observations)});
  }
  if (!has_one_run) return;
  diff.warnings.push_back(
      {"one-run",
       "A side has one run, so the spread between runs is estimated from slices of it. That misses "
       "what the JIT decided for a whole run. Give several runs with --before and --after."});
}

const std::string& path_of(const profile::Profile& profile) { return profile.sources.front().path; }

std::string event_names(const profile::Profile& profile) {
  std::string names;
  for (const profile::Event& event : profile.events) {
    names += (names.empty() ? "" : ", ") + event.name;
  }
  return names.empty() ? "none" : names;
}

// A method that --callers names may be new, or gone.
Report report_of(profile::Profile profile, Request request, bool other_has_callee) {
  const std::string path = path_of(profile);
  request.wants_findings = true;
  const auto callers = other_has_callee ? std::exchange(request.callers, {}) : std::nullopt;
  try {
    Report report = make_report(std::move(profile), request);
    if (callers) {
      report.request.callers = callers;
      report.focus = profile::matching_methods(report.profile, {*callers});
    }
    return report;
  } catch (const Error& error) {
    throw Error(in_quotes(path) + ": " + error.what());
  }
}

bool has_callee(const profile::Profile& profile, const Request& request) {
  if (!request.callers) return false;
  const std::vector<bool> methods = profile::matching_methods(profile, {*request.callers});
  return std::find(methods.begin(), methods.end(), true) != methods.end();
}

void add_warnings(Diff& diff, const Report& report, const Report& other, std::string_view side) {
  for (const profile::Warning& warning : report.profile.warnings) {
    diff.warnings.push_back({warning.code, fmt::format("{}: {}", side, warning.message)});
  }
  for (const profile::Event& event : report.profile.events) {
    if (std::ranges::count(other.profile.events, event.name, &profile::Event::name) > 0) continue;
    diff.warnings.push_back(
        {"unpaired-event",
         fmt::format("{}: Only this side has {}, so that is not compared.", side, event.name)});
  }
}

void check_comparable(Diff& diff, const profile::Event& before, const profile::Event& after) {
  if (before.weighting != after.weighting) {
    throw Error(
        fmt::format("one recording weights {} by {} and the other by {}, so they cannot be "
                    "compared. Record both with the same --sampler.",
                    before.name, before.weighting, after.weighting));
  }
  if (is_collapsed(before) || is_collapsed(after)) {
    diff.warnings.push_back(
        {"no-times",
         "Collapsed stacks do not show how a share varied during the run, so work that comes in "
         "bursts may be called significant when it is not."});
  }
  if (before.sampler == after.sampler) return;
  diff.warnings.push_back(
      {"different-samplers",
       fmt::format("{} was sampled by {} before and by {} after. They may see and name frames "
                   "differently, which shows as change.",
                   before.name, before.sampler, after.sampler)});
}

// Lines move when a file is edited, so findings are alike by their rule and their method.
std::vector<const Finding*> findings_only_in(const Report& side, const Report& other) {
  constexpr double least_share = 0.02;
  const auto key_of = [](const Report& report, const Finding& finding) {
    const bool has_place = finding.at && finding.rule != "cpu-starved";
    return std::pair(
        finding.rule,
        has_place ? report.profile.method_of(report.profile.frames[raw(*finding.at)]).name : "");
  };
  std::vector<const Finding*> findings;
  for (const Finding& finding : side.findings) {
    const bool is_paired =
        std::ranges::count(other.profile.events, side.profile.events[finding.event].name,
                           &profile::Event::name) > 0;
    const auto is_alike = [&](const Finding& one) {
      return key_of(other, one) == key_of(side, finding);
    };
    if (is_paired && finding.share >= least_share && std::ranges::none_of(other.findings, is_alike))
      findings.push_back(&finding);
  }
  return findings;
}

}  // namespace

std::vector<const Finding*> Diff::findings_that_came() const {
  return findings_only_in(after, before);
}
std::vector<const Finding*> Diff::findings_that_went() const {
  return findings_only_in(before, after);
}

const Change& MethodChange::leading(SortBy sort) const {
  const auto [sorted, other] = sort == SortBy::self ? std::tie(self, total) : std::tie(total, self);
  return other.is_significant() && !sorted.is_significant() ? other : sorted;
}

Change EventDiff::judge(const std::string& method, double weight_before,
                        double weight_after) const {
  const auto share_of = [](double weight, const Side& side) {
    return Share{{side.whole == 0 ? 0 : weight / side.whole}};
  };
  const auto found = unsteadiness.find(method);
  Change change =
      noise.judge_total({share_of(weight_before, before), share_of(weight_after, after)});
  if (found != unsteadiness.end()) change.noise = std::min(1.0, change.noise * found->second);
  return change;
}

Diff make_diff(profile::Profile before, profile::Profile after, const Request& request) {
  const std::string held =
      fmt::format("{} has {}, and {} has {}", in_quotes(path_of(before)), event_names(before),
                  in_quotes(path_of(after)), event_names(after));
  const bool named = has_callee(before, request) || has_callee(after, request);
  Diff diff{report_of(std::move(before), request, named),
            report_of(std::move(after), request, named),
            {},
            {}};
  add_warnings(diff, diff.before, diff.after, "Before");
  add_warnings(diff, diff.after, diff.before, "After");

  const auto &old_events = diff.before.profile.events, &new_events = diff.after.profile.events;
  for (std::size_t i = 0; i < old_events.size(); ++i) {
    const auto same = std::ranges::find(new_events, old_events[i].name, &profile::Event::name);
    if (same == new_events.end()) continue;
    check_comparable(diff, old_events[i], *same);
    diff.events.push_back(compare(diff, i, same - new_events.begin()));
  }
  if (diff.events.empty()) {
    throw Error("there is no event to compare: " + held + ". Record both with the same -e.");
  }
  warn_about_noise(diff);
  return diff;
}

}  // namespace jitsight::analysis
