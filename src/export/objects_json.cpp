#include <nlohmann/json.hpp>

#include "export/json_parts.h"

namespace jitsight::exports {
namespace {

using analysis::Gaps;
using analysis::ObjectFinding;
using analysis::Objects;
using analysis::Report;
using analysis::share;
using profile::ObjectKind;

void add_member(Json& entry, const profile::Member& member, const std::string& prefix = "") {
  entry[prefix + "class"] = member.type;
  entry[prefix + "field"] = member.field.empty() ? Json() : Json(member.field);
  entry[prefix + "static"] = member.kind == MemberKind::static_field;
}

void add_matches(Json& entry, std::uint64_t match, std::uint64_t mismatch) {
  entry["match"] = match;
  entry["mismatch"] = mismatch;
  entry["mismatch_fraction"] = share(mismatch, match + mismatch);
}

Json histogram_of(const Gaps& gaps, std::uint64_t total) {
  Json buckets = Json::array();
  for (std::size_t i = 0; i < Gaps::bucket_count; ++i) {
    if (gaps.weights[i] == 0) continue;
    Json& entry = buckets.emplace_back();
    entry["from_seconds"] = to_seconds(Gaps::start_of(i));
    entry["to_seconds"] = i + 1 < Gaps::bucket_count ? Json(to_seconds(Gaps::end_of(i))) : Json();
    entry["share"] = share(gaps.weights[i], total);
  }
  return buckets;
}

Json finding_of(const Report& report, const Objects& objects, const ObjectFinding& finding) {
  const profile::Profile& profile = report.profile;
  Json entry;
  entry["share"] = objects.kind == ObjectKind::numa ? share(finding.mismatch, objects.mismatch)
                                                    : share(finding.weight, objects.weight);
  entry["samples"] = finding.samples;
  add_member(entry, profile.members[raw(finding.member)]);
  switch (objects.kind) {
    case ObjectKind::numa:
      add_matches(entry, finding.match(), finding.mismatch);
      entry["node"] = finding.page_node;
      [[fallthrough]];
    case ObjectKind::objects: entry["site"] = analysis::name_of(finding.site); break;
    case ObjectKind::reuse: entry["histogram"] = histogram_of(finding.gaps, finding.weight); break;
    case ObjectKind::false_sharing:
      add_member(entry, profile.members[raw(finding.first_member)], "first_");
      entry["first_thread"] = profile.threads[raw(finding.first_thread)].name;
      entry["second_thread"] = profile.threads[raw(finding.second_thread)].name;
      entry["same_object"] = finding.relation == recording::Relation::unknown
                                 ? Json()
                                 : Json(finding.relation == recording::Relation::same_object);
      entry["bytes_apart"] = finding.distance;
      entry["both_ways"] = finding.both_ways;
  }
  entry["first_blamed"] = finding.first ? blamed_frame_of(report, *finding.first) : Json();
  entry["second_blamed"] = blamed_frame_of(report, finding.second);
  entry["first"] = finding.first ? access_of(report, *finding.first) : Json::array();
  entry["second"] = access_of(report, finding.second);
  return entry;
}

template <typename Item, typename EntryOf>
Json list_of(const std::vector<Item>& items, EntryOf entry_of) {
  Json list = Json::array();
  std::size_t listed_frames = 0;
  for (const Item& item : items) {
    if (listed_frames >= max_listed_frames) break;
    const Json& entry = list.emplace_back(entry_of(item));
    listed_frames += entry["first"].size() + entry["second"].size();
  }
  return list;
}

}  // namespace

Json objects_of(const Report& report, const profile::Event& event, const Objects& objects) {
  const auto entry_of = [&](const ObjectFinding& f) { return finding_of(report, objects, f); };
  Json entry;
  entry["sampler"] = event.sampler;
  entry["metric"] = objects.metric;
  entry["weighting"] = event.weighting;
  entry["interval_seconds"] = to_seconds(event.interval);
  entry["samples"] = objects.samples;
  entry["lost"] = event.lost;
  Json& counts = entry["counts"] = Json::object();
  for (const auto& [name, value] : event.counts) counts[name] = value;
  switch (objects.kind) {
    case ObjectKind::objects:
      entry["bloat"] = list_of(objects.bloat, [&](const analysis::Bloat& bloat) {
        Json site{{"score", bloat.score},
                  {"allocation_share", bloat.allocation_share},
                  {"allocations", bloat.allocations},
                  {"bytes", bloat.bytes}};
        site.update(entry_of(bloat.accesses));
        return site;
      });
      break;
    case ObjectKind::numa:
      entry["nodes"] = objects.nodes;
      add_matches(entry, objects.match(), objects.mismatch);
      entry["sites"] = list_of(objects.sites, entry_of);
      break;
    case ObjectKind::reuse: entry["histogram"] = histogram_of(objects.gaps, objects.weight); break;
    case ObjectKind::false_sharing: entry["truly_shared"] = objects.truly_shared;
  }
  entry["findings"] = list_of(objects.findings, entry_of);
  return entry;
}

}  // namespace jitsight::exports
