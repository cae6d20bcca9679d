// What a reader must know before believing the figures. Summaries are those of `profile.events`.
#pragma once

#include <vector>

#include "analysis/core/summary.h"
#include "profile/profile.h"

namespace jitsight::analysis {

// About the JVM as a whole, so these are judged before threads and stacks are filtered out.
void warn_about_run(profile::Profile& profile, const std::vector<Summary>& summaries,
                    bool will_be_filtered);

// About the samples that the report shows.
void warn_about_samples(profile::Profile& profile, const std::vector<Summary>& summaries,
                        bool filtered);

// About the verdicts and the counts of the waste events.
void warn_about_watches(profile::Profile& profile, bool filtered);

}  // namespace jitsight::analysis
