#include "analysis/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/shares.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/collapsed.h"
#include "profile/pattern.h"

namespace jitsight::analysis {
namespace {

// The chance that sampling alone makes any change of an event significant.
constexpr double false_alarm_chance = 0.01;

// No smaller change of a share is significant: two JVMs that run one program differ by this much.
constexpr double least_significant_change = 0.005, least_change_in_warm_up = 0.02;

// Bonferroni's: the number of standard errors that all of the comparisons stay within.
double threshold_for(std::size_t comparisons) {
  double z = 0;
  while (std::erfc(z / std::sqrt(2.0)) * double(comparisons) > false_alarm_chance) z += 0.01;
  return z;
}

struct Pair {
  bool can_be_significant() const {
    return std::max(before.value, after.value) > least_significant_change;
  }

  Share before, after;
};

// Each side counts with the largest of three variances: that of its own share, that of the two
// sides' pooled share, and the one that it showed over time.
double standard_error(const EventDiff& event, const Pair& pair) {
  const double m = event.before.observations, n = event.after.observations;
  const double pooled = (pair.before.value * m + pair.after.value * n) / (m + n);
  const auto variance = [&](Share share, double count) {
    const double spread = std::max(share.value * (1 - share.value), pooled * (1 - pooled));
    return std::max(spread / count, share.variance);
  };
  return std::sqrt(variance(pair.before, m) + variance(pair.after, n));
}

Change change_of(const EventDiff& event, const Pair& pair, double inflation) {
  Change change{pair.before.value, pair.after.value};
  if (event.before.observations == 0 || event.after.observations == 0) return change;
  const double half_a_sample = 0.5 / event.before.observations + 0.5 / event.after.observations;
  double noise = event.threshold * inflation * standard_error(event, pair) + half_a_sample;
  if (event.warming_up) {
    // Which method the compilers reach when is chance, and so is the time that it spends waiting.
    const double unsettled = pair.after.unsettled - pair.before.unsettled;
    noise += std::max(0.0, change.size() > 0 ? unsettled : -unsettled);
    noise = std::max(noise, least_change_in_warm_up);
  }
  change.noise = std::clamp(noise, least_significant_change, 1.0);
  return change;
}

double quantile(std::vector<double> values, double part) {
  std::ranges::sort(values);
  return values[std::size_t(part * double(values.size()))];
}

// Two runs differ by more than their samples show, in what was compiled when, and how. Most
// methods are untouched by any one edit, so their scatter measures that. They all shift alike when
// another method grows, which is no scatter.
double scatter_of(const EventDiff& event, const std::vector<Pair>& pairs) {
  constexpr std::size_t least_methods = 20;
  constexpr double least_samples = 10, normal_upper_quartile = 1.15;
  std::vector<Pair> sampled;
  std::ranges::copy_if(pairs, std::back_inserter(sampled), [&](const Pair& pair) {
    return pair.before.value * event.before.observations >= least_samples &&
           pair.after.value * event.after.observations >= least_samples &&
           standard_error(event, pair) > 0;
  });
  if (sampled.size() < least_methods) return 1;
  std::vector<double> ratios, errors;
  for (const Pair& pair : sampled) ratios.push_back(pair.after.value / pair.before.value);
  const double shift = quantile(ratios, 0.5);
  for (const Pair& pair : sampled) {
    errors.push_back(std::abs(pair.after.value - shift * pair.before.value) /
                     standard_error(event, pair));
  }
  return std::max(1.0, quantile(errors, 0.75) / normal_upper_quartile);
}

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

EventDiff compare(const Diff& diff, std::size_t before_index, std::size_t after_index) {
  const Shares before = measure_shares(diff.before, before_index);
  const Shares after = measure_shares(diff.after, after_index);
  const Paired paired = pair_up(diff, before, after);
  const profile::Event& recorded = diff.before.profile.events[before_index];

  EventDiff event;
  event.name = recorded.name;
  event.before = {before_index, before.whole, before.observations};
  event.after = {after_index, after.whole, after.observations};
  event.warming_up = recorded.unit == WeightUnit::samples && !recorded.waste_kind() &&
                     !recorded.object_kind() &&
                     (is_warming_up(diff.before) || is_warming_up(diff.after));
  event.threshold =
      threshold_for(1 + std::ranges::count_if(paired.self, &Pair::can_be_significant) +
                    std::ranges::count_if(paired.total, &Pair::can_be_significant));
  const double scatter = std::max(scatter_of(event, paired.self), scatter_of(event, paired.total));
  if (recorded.waste_kind() && before.whole > 0 && after.whole > 0) {
    event.wasted = change_of(event, {before.all, after.all}, scatter);
  }
  for (std::size_t i = 0; i < paired.methods.size(); ++i) {
    const Pair& total = paired.total[i];
    const MethodChange& method = event.methods.emplace_back(
        MethodChange{std::string(paired.methods[i]), change_of(event, paired.self[i], scatter),
                     change_of(event, total, scatter)});
    const Change steady = change_of(event, {{total.before.value}, {total.after.value}}, 1);
    if (method.total.noise > steady.noise) {
      event.unsteadiness[method.method] = method.total.noise / steady.noise;
    }
  }
  rank(event.methods, diff.before.request.sort);
  return event;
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
  const auto callers = other_has_callee ? std::exchange(request.callers, {}) : std::nullopt;
  try {
    Report report = make_report(std::move(profile), request);
    if (callers) {
      report.request.callers = callers;
      report.callees = profile::matching_methods(report.profile, {*callers});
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
         fmt::format("{}: Only this file has {}, so that is not compared.", side, event.name)});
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

}  // namespace

const Change& MethodChange::leading(SortBy sort) const {
  const auto [sorted, other] = sort == SortBy::self ? std::tie(self, total) : std::tie(total, self);
  return other.is_significant() && !sorted.is_significant() ? other : sorted;
}

Change EventDiff::judge(const std::string& method, double weight_before,
                        double weight_after) const {
  const auto share_of = [](double weight, const Side& side) {
    return Share{side.whole == 0 ? 0 : weight / side.whole};
  };
  const auto found = unsteadiness.find(method);
  return change_of(*this, {share_of(weight_before, before), share_of(weight_after, after)},
                   found == unsteadiness.end() ? 1 : found->second);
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
  return diff;
}

}  // namespace jitsight::analysis
