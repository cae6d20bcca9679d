// What the files that write the JSON report share.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/core/report.h"

namespace jitsight::exports {

using Json = nlohmann::ordered_json;

// A list of stacks or findings ends once it has this many frames.
constexpr std::size_t max_listed_frames = 100'000;

Json frame_of(const analysis::Report& report, const analysis::ShownFrame& frame);

void add_trust(Json& event, const analysis::Report& report, const analysis::TrustSummary& trust);

void add_breakdown(Json& event, const analysis::Report& report,
                   const analysis::Breakdown& breakdown);

// One of the report's own findings.
Json json_of(const analysis::Report& report, const analysis::Finding& finding);

// "traces", and "safepoints" if the profile has any.
void add_traces(Json& root, const analysis::Report& report);

// Adds nothing if the profile has no spans.
void add_spans(Json& root, const analysis::Report& report);

}  // namespace jitsight::exports
