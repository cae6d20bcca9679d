// The breakdowns of the events that name objects. They share the form of a finding.
#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {
namespace {

using profile::ObjectKind;

std::string rough_time(Nanos time) {
  const double micros = double(time.count()) / 1e3;
  if (micros < 1000) return fmt::format("{:.0f}us", micros);
  return micros < 1e6 ? fmt::format("{:.0f}ms", micros / 1e3)
                      : fmt::format("{:.0f}s", micros / 1e6);
}

std::string describe_matches(std::uint64_t match, std::uint64_t mismatch) {
  return fmt::format("match {} ({}), mismatch {} ({})", grouped(match),
                     percent(match, match + mismatch), grouped(mismatch),
                     percent(mismatch, match + mismatch));
}

std::string describe_gap(std::size_t bucket) {
  const std::string start = rough_time(Gaps::start_of(bucket)),
                    end = rough_time(Gaps::end_of(bucket));
  if (bucket == 0) return "under " + end;
  return bucket + 1 == Gaps::bucket_count ? "over " + start : start + " to " + end;
}

Table histogram_of(const Gaps& gaps, std::uint64_t total) {
  Table table{"Time between two accesses to one address", {"share", "time"}, 1};
  for (std::size_t i = 0; i < Gaps::bucket_count; ++i) {
    if (gaps.weights[i] == 0) continue;
    table.rows.push_back({percent(gaps.weights[i], total), describe_gap(i)});
    table.bars.push_back(share(gaps.weights[i], total));
  }
  return table;
}

std::vector<Evidence> buckets_of(const Gaps& gaps, std::uint64_t total) {
  std::vector<Evidence> buckets;
  for (std::size_t i = 0; i < Gaps::bucket_count; ++i) {
    if (gaps.weights[i] == 0) continue;
    Evidence& bucket =
        buckets.emplace_back(Evidence{{"from_seconds", to_seconds(Gaps::start_of(i))},
                                      {"to_seconds", nullptr},
                                      {"share", share(gaps.weights[i], total)}});
    if (i + 1 < Gaps::bucket_count) bucket[1].value = to_seconds(Gaps::end_of(i));
  }
  return buckets;
}

void add_member(Evidence& evidence, const profile::Member& member, const std::string& prefix = "") {
  evidence.push_back({prefix + "class", member.type});
  evidence.push_back({prefix + "field", nullptr});
  if (!member.field.empty()) evidence.back().value = member.field;
  evidence.push_back({prefix + "static", member.kind == MemberKind::static_field});
}

void add_matches(Evidence& evidence, std::uint64_t match, std::uint64_t mismatch) {
  evidence.insert(evidence.end(), {{"match", match},
                                   {"mismatch", mismatch},
                                   {"mismatch_fraction", share(mismatch, match + mismatch)}});
}

void add_sharing(Finding& finding, const Report& report, const ObjectFinding& found) {
  const profile::Profile& profile = report.profile;
  const profile::Member& first = profile.members[raw(found.first_member)];
  const profile::Member& second = profile.members[raw(found.member)];
  const bool is_one = found.relation == recording::Relation::same_object;
  const std::string_view where = is_one ? "in one object"
                                 : found.relation == recording::Relation::neighbours
                                     ? "in two objects side by side"
                                     : "in one cache line";
  const std::string_view remedy =
      !found.both_ways ? "Only one thread was seen to follow the other, which is harmless if it "
                         "takes the data over."
      : is_one && second.kind == MemberKind::element
          ? "Give each thread elements that are 64 bytes apart, or a result of its own."
          : "Put 64 bytes of padding between them, or let each thread keep its value in a local.";
  const std::string &first_thread = profile.threads[raw(found.first_thread)].name,
                    &second_thread = profile.threads[raw(found.second_thread)].name;
  finding.title = name_of(first) + " and " + name_of(second);
  finding.why = fmt::format(
      "Two threads write {} bytes apart {}, so each store takes the cache line from the other. {}",
      found.distance, where, remedy);
  finding.stacks[0].role = fmt::format("{} stored by [{}]", name_of(first), first_thread);
  finding.stacks[1].role = fmt::format("{} stored by [{}]", name_of(second), second_thread);

  Evidence& evidence = finding.evidence;
  add_member(evidence, first, "first_");
  evidence.insert(
      evidence.end(),
      {{"first_thread", first_thread}, {"second_thread", second_thread}, {"same_object", is_one}});
  if (found.relation == recording::Relation::unknown) evidence.back().value = nullptr;
  evidence.insert(evidence.end(),
                  {{"bytes_apart", std::uint64_t{found.distance}}, {"both_ways", found.both_ways}});
}

Finding finding_of(const Report& report, const ObjectReport& objects, const ObjectFinding& found) {
  const profile::Member& member = report.profile.members[raw(found.member)];
  const bool is_numa = objects.kind == ObjectKind::numa;
  const std::string part = percent(is_numa ? found.mismatch : found.weight, objects.weight),
                    of_metric = fmt::format("of the {}", objects.metric);
  const std::string origin = found.first ? fmt::format("allocated ({})", name_of(found.site))
                             : member.kind == MemberKind::static_field
                                 ? "a static field"
                                 : "allocated at an unknown site";
  Finding finding{.evidence = {{"share", is_numa ? share(found.mismatch, objects.mismatch)
                                                 : share(found.weight, objects.weight)},
                               {"samples", found.samples}},
                  .title = name_of(member),
                  .at = found.second.blamed,
                  .figures = {{part, of_metric}},
                  .basis = counted(found.samples, "sample"),
                  .stacks = {{origin, found.first}, {"accessed", found.second}}};
  add_member(finding.evidence, member);
  switch (objects.kind) {
    case ObjectKind::numa:
      finding.title = fmt::format("{}, mostly on node {}", member.type, found.page_node);
      finding.figures = {{describe_matches(found.match(), found.mismatch), ""}};
      finding.stacks[1].role = "accessed most";
      add_matches(finding.evidence, found.match(), found.mismatch);
      finding.evidence.push_back({"node", std::uint64_t{found.page_node}});
      [[fallthrough]];
    case ObjectKind::objects:
      finding.evidence.push_back({"site", std::string(name_of(found.site))});
      break;
    case ObjectKind::reuse:
      finding.figures.push_back({"median", describe_gap(found.gaps.median_bucket())});
      finding.stacks = {{"accessed", found.first}, {"accessed next", found.second}};
      finding.detail = histogram_of(found.gaps, found.weight);
      finding.evidence.push_back({"histogram", buckets_of(found.gaps, found.weight)});
      break;
    case ObjectKind::false_sharing: add_sharing(finding, report, found);
  }
  add_pair(finding.evidence, found.first, found.second);
  finding.headline = {
      part,
      fmt::format("{}: {}{}, in ", of_metric, name_of(member), is_numa ? " from another node" : ""),
      ". " + finding.why};
  return finding;
}

std::string answer_of(const profile::Event& event, const ObjectReport& objects) {
  if (objects.has_nothing_to_find())
    return "this machine has one NUMA node, so every access is local and there is nothing to find";
  switch (objects.kind) {
    case ObjectKind::objects:
      return fmt::format("{}, by class, field and allocation site", objects.metric);
    case ObjectKind::numa:
      return fmt::format("{} from the page's own node and from another: {}", objects.metric,
                         describe_matches(objects.match(), objects.mismatch));
    case ObjectKind::reuse:
      return fmt::format("the CPU time until a thread comes back to an address (weighted by {})",
                         event.weighting);
    case ObjectKind::false_sharing: break;
  }
  return fmt::format("{} of stores by two threads to different data in one cache line",
                     counted(objects.all_findings, "pair"));
}

Breakdown ranking_of(const Report& report, std::size_t index, const char* key,
                     const std::vector<ObjectFinding>& ranked) {
  const ObjectReport& objects = *report.objects[index];
  const profile::Event& event = report.profile.events[index];
  Breakdown breakdown{.list_key = key,
                      .answer = answer_of(event, objects),
                      .heading = "Findings (" + event.name + ")"};
  std::uint64_t shown = 0, shown_weight = 0;
  for (const ObjectFinding& found : ranked) {
    Finding& finding = breakdown.list.emplace_back(finding_of(report, objects, found));
    finding.is_shown = shown < shown_findings && found.samples >= least_finding_samples;
    shown += finding.is_shown;
    shown_weight += finding.is_shown ? found.weight : 0;
  }
  breakdown.heading +=
      ranked.empty() ? ": none."
      : shown == 0
          ? fmt::format(": too few samples to rank. None was seen {} times.", least_finding_samples)
          : fmt::format(", by {}", objects.kind == ObjectKind::numa ? "mismatch" : objects.metric);
  if (shown > 0 && shown_weight < objects.weight) {
    breakdown.rest =
        fmt::format("others, with {} of the {}",
                    percent(objects.weight - shown_weight, objects.weight), objects.metric);
  }
  return breakdown;
}

}  // namespace

std::optional<Breakdown> costly_object_breakdown(const Report& report, std::size_t index) {
  if (!report.objects[index]) return std::nullopt;
  const ObjectReport& objects = *report.objects[index];
  Breakdown breakdown = ranking_of(report, index, "findings", objects.findings);
  if (objects.kind == ObjectKind::numa) {
    // People get these by allocation site, from remote_memory_breakdown.
    breakdown = {.list_key = "findings", .list = std::move(breakdown.list)};
    for (Finding& finding : breakdown.list) finding.is_shown = false;
  }
  breakdown.summary = {{"metric", std::string(objects.metric)}};
  if (objects.kind == ObjectKind::false_sharing)
    breakdown.summary.push_back({"truly_shared", objects.truly_shared});
  if (objects.kind == ObjectKind::reuse) {
    breakdown.summary.push_back({"histogram", buckets_of(objects.gaps, objects.weight)});
    breakdown.tables = {histogram_of(objects.gaps, objects.weight)};
  }
  return breakdown;
}

std::optional<Breakdown> bloat_breakdown(const Report& report, std::size_t index) {
  const auto& objects = report.objects[index];
  if (!objects || objects->kind != ObjectKind::objects) return std::nullopt;
  Breakdown breakdown{.list_key = "bloat"};
  Table table{
      fmt::format("Bloat: allocated often, and costly to access. The cost is {}", objects->metric),
      {"made", "cost", "objects", "type and allocation site"},
      3};
  for (const Bloat& bloat : objects->bloat) {
    const ObjectFinding& accesses = bloat.accesses;
    Evidence& evidence =
        breakdown.list.emplace_back(finding_of(report, *objects, accesses)).evidence;
    evidence.insert(evidence.begin(), {{"score", bloat.score},
                                       {"allocation_share", bloat.allocation_share},
                                       {"allocations", bloat.allocations},
                                       {"bytes", bloat.bytes}});
    if (accesses.samples < least_finding_samples || !accesses.first ||
        table.rows.size() == shown_findings)
      continue;
    table.rows.push_back({rough_percent(bloat.allocation_share),
                          percent(accesses.weight, objects->weight),
                          grouped(rounded(bloat.allocations)),
                          report.profile.members[raw(accesses.member)].type + " at " +
                              report.describe_line(accesses.first->blamed)});
  }
  breakdown.tables = {table};
  return breakdown;
}

std::optional<Breakdown> remote_memory_breakdown(const Report& report, std::size_t index) {
  const auto& objects = report.objects[index];
  if (!objects || objects->kind != ObjectKind::numa) return std::nullopt;
  Breakdown breakdown = ranking_of(report, index, "sites", objects->sites);
  breakdown.summary = {{"nodes", objects->nodes}};
  add_matches(breakdown.summary, objects->match(), objects->mismatch);
  return breakdown;
}

}  // namespace jitsight::analysis
