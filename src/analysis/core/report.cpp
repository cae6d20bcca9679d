#include "analysis/core/report.h"

#include <algorithm>

#include "analysis/core/spans.h"
#include "analysis/core/warnings.h"
#include "analysis/findings/rules.h"
#include "analysis/repair/repair.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/pattern.h"
#include "profile/spans.h"

namespace jitsight::analysis {
namespace {

bool selects_samples(const profile::Filter& filter) {
  return !filter.threads.empty() || !filter.states.empty() || !filter.include.empty() ||
         !filter.exclude.empty() || filter.spans.selects();
}

std::vector<bool> find_callees(const profile::Profile& profile, const std::string& glob) {
  std::vector<bool> methods = profile::matching_methods(profile, {glob});
  if (std::find(methods.begin(), methods.end(), true) == methods.end()) {
    throw Error("--callers: no sampled method matches " + in_quotes(glob) +
                ". Write it as the report does, or like 'HashMap.get' or '*Map.get*'.");
  }
  return methods;
}

std::vector<std::optional<WasteReport>> find_wastes(profile::Profile& profile, bool filtered) {
  std::vector<std::optional<WasteReport>> wastes;
  for (const profile::Event& event : profile.events) {
    wastes.push_back(event.waste_kind() ? std::optional(find_waste(profile, event)) : std::nullopt);
  }
  warn_about_watches(profile, filtered);
  return wastes;
}

}  // namespace

bool Request::is_filtered() const { return period.from || period.to || selects_samples(filter); }

std::string Report::describe_line(FrameIndex index) const {
  const profile::Frame& frame = profile.frames[raw(index)];
  const profile::Method& method = profile.method_of(frame);
  if (frame.line == 0) return name_of(method);
  return fmt::format("{} ({}:{})", name_of(method), method.file.empty() ? "?" : method.file,
                     frame.line);
}

Report make_report(profile::Profile profile, const Request& request) {
  program::Sources sources(request.sources);
  exclude_ordered_stores(profile);
  estimate_times(profile);
  profile::keep_events(profile, request.events);
  if (request.filter.spans.selects()) {
    profile::keep_events_with_spans(profile);
    warn_about_spans(profile, request.filter.spans);
  }
  if (request.first_event_only && profile.events.size() > 1) profile.events.resize(1);
  if (request.repair) {
    repair_blame(profile);
    exclude_ordered_stores(profile);
  }
  if (request.physical) profile::drop_inlined_frames(profile);
  profile::keep_period(profile, request.period);
  sample_wasted_accesses(profile);
  sample_object_accesses(profile);
  std::vector<Summary> summaries = summarize(profile);
  warn_about_run(profile, summaries, selects_samples(request.filter));
  // A filter may leave out a part of the cycle.
  std::vector<std::vector<Deadlock>> deadlocks;
  for (const profile::Event& event : profile.events)
    deadlocks.push_back(find_deadlocks(profile, event));
  if (selects_samples(request.filter)) {
    profile::keep_matching(profile, request.filter);
    sample_wasted_accesses(profile);
    sample_object_accesses(profile);
    summaries = summarize(profile);
  }
  warn_about_samples(profile, summaries, request.is_filtered());

  auto wastes = find_wastes(profile, request.is_filtered());
  auto objects = find_objects(profile);

  Labels labels(profile, request.naming);
  auto callees = request.callers ? find_callees(profile, *request.callers) : std::vector<bool>();
  std::vector<TrustSummary> trusts;
  for (const profile::Event& event : profile.events)
    trusts.push_back(judge_trust(profile, event, labels));
  if (request.repair && std::ranges::none_of(profile.events, profile::is_collapsed)) {
    warn_about_missing_code(profile, trusts);
  }
  auto sites = find_sites(profile);
  auto waits = find_waits(profile);
  Report report{request,
                std::move(profile),
                std::move(summaries),
                std::move(labels),
                std::move(callees),
                std::move(wastes),
                std::move(objects),
                std::move(trusts),
                std::move(sites),
                std::move(waits),
                std::move(deadlocks)};
  for (std::size_t i = 0; i < report.profile.events.size(); ++i)
    report.findings.push_back(apply_rules(report, i));
  report.excerpts = find_excerpts(report.profile, report.findings, sources);
  return report;
}

}  // namespace jitsight::analysis
