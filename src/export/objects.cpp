#include "export/objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "export/findings.h"
#include "export/overview.h"

namespace jitsight::exports {
namespace {

using analysis::Gaps;
using analysis::ObjectFinding;
using analysis::Objects;
using analysis::Report;
using profile::ObjectKind;

constexpr std::size_t shown_bloat = 5, bar_width = 40;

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

std::string describe_histogram(const Gaps& gaps, std::uint64_t total) {
  const auto is_used = [](std::uint64_t weight) { return weight > 0; };
  const auto& weights = gaps.weights;
  const std::size_t begin = std::ranges::find_if(weights, is_used) - weights.begin();
  const std::size_t end = weights.rend() - std::find_if(weights.rbegin(), weights.rend(), is_used);
  std::string text;
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t width = std::lround(bar_width * analysis::share(weights[i], total));
    text += fmt::format("{:>20}{:>8}{}{}\n", describe_gap(i), percent(weights[i], total),
                        width > 0 ? "  " : "", std::string(width, '#'));
  }
  return text;
}

FindingWords describe_sharing(const Report& report, const ObjectFinding& finding) {
  const profile::Profile& profile = report.profile;
  const profile::Member& first = profile.members[raw(finding.first_member)];
  const profile::Member& second = profile.members[raw(finding.member)];
  const bool is_one = finding.relation == recording::Relation::same_object;
  const std::string_view where = is_one ? "in one object"
                                 : finding.relation == recording::Relation::neighbours
                                     ? "in two objects side by side"
                                     : "in one cache line";
  const std::string_view remedy =
      !finding.both_ways ? "Only one thread was seen to follow the other, which is harmless if it "
                           "takes the data over."
      : is_one && second.kind == MemberKind::element
          ? "Give each thread elements that are 64 bytes apart, or a result of its own."
          : "Put 64 bytes of padding between them, or let each thread keep its value in a local.";
  const auto stored = [&](const profile::Member& member, ThreadId thread) {
    return fmt::format("{} stored by [{}] at", analysis::name_of(member),
                       profile.threads[raw(thread)].name);
  };
  return {
      analysis::name_of(first) + " and " + analysis::name_of(second),
      fmt::format("Two threads write {} bytes apart {}, so each store takes the cache line from "
                  "the other. {}",
                  finding.distance, where, remedy),
      stored(first, finding.first_thread), stored(second, finding.second_thread)};
}

std::string describe_ranked(const Report& report, const Objects& objects,
                            const ObjectFinding& finding, std::size_t rank) {
  const FindingWords words = describe_object_finding(report, objects, finding);
  std::string text =
      "\n" + wrapped(words.title, fmt::format("{:<4}", fmt::format("{}.", rank)), "    ");
  if (!words.meaning.empty()) text += wrapped(words.meaning, "    ", "    ");
  if (objects.kind == ObjectKind::reuse) text += describe_histogram(finding.gaps, finding.weight);
  text += "    " + words.first + "\n";
  if (finding.first) text += describe_stack(report, *finding.first);
  return text + "    " + words.second + "\n" + describe_stack(report, finding.second);
}

std::string describe_line(const profile::Profile& profile, const analysis::Access& access) {
  const profile::Frame& frame = profile.frames[raw(access.blamed)];
  const profile::Method& method = profile.method_of(frame);
  if (method.file.empty() || frame.line == 0) return method.name;
  return fmt::format("{} ({}:{})", method.name, method.file, frame.line);
}

std::string describe_bloat(const Report& report, const Objects& objects) {
  std::string rows;
  std::size_t shown = 0;
  for (const analysis::Bloat& bloat : objects.bloat) {
    const ObjectFinding& accesses = bloat.accesses;
    if (accesses.samples < analysis::least_finding_verdicts || ++shown > shown_bloat) continue;
    rows += fmt::format("{:>7.1f}%{:>8}{:>16}  {} at {}\n", 100 * bloat.allocation_share,
                        percent(accesses.weight, objects.weight), grouped(bloat.allocations),
                        report.profile.members[raw(accesses.member)].type,
                        describe_line(report.profile, *accesses.first));
  }
  if (rows.empty()) return "";
  return fmt::format(
      "\nBloat: allocated often, and costly to access. The cost is {}.\n{:>8}{:>8}{:>16}  {}\n{}",
      objects.metric, "made", "cost", "objects", "type and allocation site", rows);
}

}  // namespace

std::string describe_gap(std::size_t bucket) {
  const std::string start = rough_time(Gaps::start_of(bucket)),
                    end = rough_time(Gaps::end_of(bucket));
  if (bucket == 0) return "under " + end;
  return bucket + 1 == Gaps::bucket_count ? "over " + start : start + " to " + end;
}

std::string describe_objects(const profile::Event& event, const Objects& objects) {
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

std::string describe_object_sampling(const profile::Event& event, const Objects& objects) {
  std::string text = counted(objects.samples, "sample");
  if (objects.truly_shared > 0)
    text += fmt::format(" ({} of data that both threads write)", grouped(objects.truly_shared));
  if (event.weighting == "time" && event.interval != Nanos{})
    text += ", a tick every " + format_duration(event.interval);
  if (!event.sampler.empty()) text += " (" + event.sampler + ")";
  return text + ", lost " + grouped(event.lost);
}

FindingWords describe_object_finding(const Report& report, const Objects& objects,
                                     const ObjectFinding& finding) {
  const profile::Member& member = report.profile.members[raw(finding.member)];
  FindingWords words{analysis::name_of(member), "",
                     finding.first
                         ? fmt::format("allocated ({}) at", analysis::name_of(finding.site))
                     : member.kind == MemberKind::static_field ? "a static field"
                                                               : "allocated at an unknown site",
                     "accessed at"};
  switch (objects.kind) {
    case ObjectKind::objects: break;
    case ObjectKind::numa:
      words.title = fmt::format("{}, mostly on node {}: {}", member.type, finding.page_node,
                                describe_matches(finding.match(), finding.mismatch));
      words.second = "accessed most at";
      return words;
    case ObjectKind::reuse:
      words.first = "accessed at";
      words.second = "and next at";
      break;
    case ObjectKind::false_sharing: words = describe_sharing(report, finding);
  }
  words.title = fmt::format("{} of the {}: {} ({})", percent(finding.weight, objects.weight),
                            objects.metric, words.title, counted(finding.samples, "sample"));
  return words;
}

std::string describe_object_findings(const Report& report, const profile::Event& event,
                                     const Objects& objects) {
  const bool is_numa = objects.kind == ObjectKind::numa;
  const std::vector<ObjectFinding>& ranked = is_numa ? objects.sites : objects.findings;
  const std::string title = "Findings (" + event.name + ")";
  if (ranked.empty()) return title + ": none.\n";
  std::string list;
  std::size_t shown = 0;
  std::uint64_t shown_weight = 0;
  for (const ObjectFinding* finding : Objects::shown(ranked)) {
    list += describe_ranked(report, objects, *finding, ++shown);
    shown_weight += finding->weight;
  }
  if (shown == 0) {
    return fmt::format("{}: too few samples to rank. None was seen {} times.\n", title,
                       analysis::least_finding_verdicts);
  }
  if (shown_weight < objects.weight) {
    list += fmt::format("\n... and others, with {} of the {}\n",
                        percent(objects.weight - shown_weight, objects.weight), objects.metric);
  }
  if (objects.kind == ObjectKind::reuse)
    list.insert(0, describe_histogram(objects.gaps, objects.weight));
  return fmt::format("{}, by {}\n{}{}", title, is_numa ? "mismatch" : objects.metric, list,
                     describe_bloat(report, objects));
}

}  // namespace jitsight::exports
