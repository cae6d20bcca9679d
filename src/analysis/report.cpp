#include "analysis/report.h"

#include <algorithm>

#include "analysis/warnings.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/pattern.h"

namespace jitsight::analysis {
namespace {

bool selects_samples(const profile::Filter& filter) {
  return !filter.threads.empty() || !filter.states.empty() || !filter.include.empty() ||
         !filter.exclude.empty();
}

std::vector<bool> find_callees(const profile::Profile& profile, const std::string& glob) {
  std::vector<bool> methods = profile::matching_methods(profile, {glob});
  if (std::find(methods.begin(), methods.end(), true) == methods.end()) {
    throw Error("--callers: no sampled method matches " + in_quotes(glob) +
                ". Write it as the report does, or like 'HashMap.get' or '*Map.get*'.");
  }
  return methods;
}

}  // namespace

bool Request::is_filtered() const { return period.from || period.to || selects_samples(filter); }

Report make_report(profile::Profile profile, const Request& request) {
  profile::keep_events(profile, request.events);
  if (request.physical) profile::drop_inlined_frames(profile);
  profile::keep_period(profile, request.period);
  std::vector<Summary> summaries = summarize(profile);
  warn_about_run(profile, summaries);
  if (selects_samples(request.filter)) {
    profile::keep_matching(profile, request.filter);
    summaries = summarize(profile);
  }
  warn_about_samples(profile, summaries, request.is_filtered());

  Labels labels(profile, request.naming);
  auto callees = request.callers ? find_callees(profile, *request.callers) : std::vector<bool>();
  return {request, std::move(profile), std::move(summaries), std::move(labels), std::move(callees)};
}

}  // namespace jitsight::analysis
