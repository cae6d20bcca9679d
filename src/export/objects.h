// The events objects, numa, reuse and false-sharing in words, for both reports for people.
#pragma once

#include <string>

#include "analysis/report.h"

namespace jitsight::exports {

// "91.2% of the sampled accesses are to a page on another node: ..."
std::string describe_objects(const profile::Event& event, const analysis::Objects& objects);

// "1,200 samples, a tick every 4ms (look-ahead), lost 0". `describe_counts` has the rest.
std::string describe_object_sampling(const profile::Event& event, const analysis::Objects& objects);

struct FindingWords {
  std::string title;          // "62.0% of the stall time (estimated): Node.next (744 samples)"
  std::string meaning;        // May be empty.
  std::string first, second;  // What each stack did: "allocated (inferred) at"
};

// For one of `objects.findings` or `objects.sites`.
FindingWords describe_object_finding(const analysis::Report& report,
                                     const analysis::Objects& objects,
                                     const analysis::ObjectFinding& finding);

// "under 32us", "1ms to 2ms"
std::string describe_gap(std::size_t bucket);

// Whole lines.
std::string describe_object_findings(const analysis::Report& report, const profile::Event& event,
                                     const analysis::Objects& objects);

}  // namespace jitsight::exports
