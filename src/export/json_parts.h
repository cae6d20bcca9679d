// What the files that write the JSON report share.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "analysis/report.h"

namespace jitsight::exports {

using Json = nlohmann::ordered_json;

// A list of stacks or findings ends once it has this many frames.
constexpr std::size_t max_listed_frames = 100'000;

// From root to leaf.
Json access_of(const analysis::Report& report, const analysis::Access& access);
Json blamed_frame_of(const analysis::Report& report, const analysis::Access& access);

void add_trust(Json& event, const analysis::Report& report, const analysis::TrustSummary& trust);

void add_sites(Json& entry, const analysis::Report& report, const profile::Event& event,
               const analysis::Summary& summary, const analysis::Sites& sites);
Json deadlocks_of(const analysis::Report& report, std::span<const analysis::Deadlock> deadlocks);
Json waits_of(const analysis::Report& report, const profile::Event& wall,
              const analysis::Waits& waits);

// Adds nothing if the profile has no spans.
void add_spans(Json& root, const analysis::Report& report);

Json objects_of(const analysis::Report& report, const profile::Event& event,
                const analysis::Objects& objects);

}  // namespace jitsight::exports
