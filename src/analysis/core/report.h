// A profile narrowed and named as the user asked: what every format starts from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/core/call_tree.h"
#include "analysis/core/excerpts.h"
#include "analysis/core/labels.h"
#include "analysis/core/methods.h"
#include "analysis/core/own_code.h"
#include "analysis/core/summary.h"
#include "analysis/core/trust.h"
#include "analysis/core/views.h"
#include "analysis/findings/deadlocks.h"
#include "analysis/findings/objects.h"
#include "analysis/findings/sites.h"
#include "analysis/findings/waits.h"
#include "analysis/findings/waste.h"
#include "analysis/traces/traces.h"
#include "profile/filter.h"
#include "profile/profile.h"

namespace jitsight::analysis {

struct Request {
  std::vector<std::string> events{};  // Empty for all.
  profile::Period period{};
  profile::Filter filter{};
  bool physical = false;
  Naming naming{};
  SortBy sort = SortBy::self;
  std::optional<std::string> callers{};  // A glob.
  std::vector<std::string> sources{};
  bool repair = true;
  bool first_event_only = false;
  bool wants_findings = false;
  std::vector<std::string> own{};  // Globs. Empty to tell by the recording.

  // For the text and the JSON.
  std::optional<std::string> callees{};  // A glob.
  std::optional<std::size_t> top{};
  GroupBy by = GroupBy::method;
  bool full = false;

  bool is_filtered() const;
};

struct Report {
  // Whole stacks.
  CallTree tree(const profile::Event& event, FoldBy by) const {
    return fold(profile, event, labels, by);
  }
  // Under --callers, only the stacks that lead to that method, and they end there.
  CallTree focused_tree(const profile::Event& event, FoldBy by) const {
    return fold(profile, event, labels, by, focus);
  }

  // The samples that tables and trees for people are made of: not those of idle threads, unless
  // that leaves none.
  const profile::Event& shown(std::size_t event) const {
    const auto& found = waits[event];
    return found && found->idle > 0 && !found->without_idle.samples.empty() ? found->without_idle
                                                                            : profile.events[event];
  }

  const std::string& name_of(const profile::Method& method) const {
    return request.naming.signatures ? method.signature : method.name;
  }
  // By the request's `by`, which is not `method`. `tree` is of `shown(event)`, and folded by frame.
  std::vector<Group> groups(std::size_t event, const CallTree& tree) const;
  std::string describe_line(FrameIndex frame) const;  // "Shop.price (Shop.java:12)"

  Request request;
  profile::Profile profile;
  std::vector<Summary> summaries;  // One for each event.
  Labels labels;
  std::vector<bool> focus;                         // The methods that --callers or --callees names.
  std::vector<std::optional<WasteReport>> wastes;  // One for each event.
  std::vector<std::optional<ObjectReport>> objects;  // One for each event.
  std::vector<TrustSummary> trusts{};                // One for each event.
  std::vector<std::optional<Sites>> sites{};         // One for each event.
  std::vector<std::optional<Waits>> waits{};         // One for each event.
  std::vector<std::vector<Deadlock>> deadlocks{};    // Likewise.
  OwnCode own{};
  std::vector<Trace> traces{};
  std::vector<std::vector<Breakdown>> breakdowns{};  // One list for each event.
  std::vector<Breakdown> trace_breakdowns{};         // One for each trace.
  std::vector<Finding> findings{};                   // Of all events, by what is at stake.
  Excerpts excerpts{};
};

// Throws if the request names an event or a method that the profile lacks, or unreadable sources.
Report make_report(profile::Profile profile, const Request& request);

}  // namespace jitsight::analysis
