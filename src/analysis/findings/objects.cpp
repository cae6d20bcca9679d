#include "analysis/findings/objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/core/source_paths.h"
#include "analysis/core/summary.h"

namespace jitsight::analysis {
namespace {

using profile::ObjectKind;
using recording::Relation;
using Row = recording::Access;
using Rows = std::vector<const Row*>;

constexpr std::uint64_t least_bloat_allocations = 100;

// Numbers for the members and their types, alike across recordings.
struct MemberNumbers {
  explicit MemberNumbers(const profile::Profile& profile) {
    std::map<std::string, std::uint32_t> names;
    for (const profile::Member& member : profile.members) {
      of_member.push_back(names.try_emplace(name_of(member), names.size()).first->second);
      of_type.push_back(types.try_emplace(member.type, types.size()).first->second);
    }
  }

  std::vector<std::uint32_t> of_member, of_type;
  std::map<std::string, std::uint32_t, std::less<>> types;
};

template <typename KeyOf>
auto group(const Rows& rows, KeyOf key_of) {
  std::map<decltype(key_of(Row{})), Rows> groups;
  for (const Row* row : rows) groups[key_of(*row)].push_back(row);
  return groups;
}

std::uint64_t weight_of(const Rows& rows) {
  std::uint64_t weight = 0;
  for (const Row* row : rows) weight += row->weight;
  return weight;
}

template <typename Groups>
const Rows& heaviest(const Groups& groups) {
  return std::ranges::max_element(groups, {}, [](const auto& g) { return weight_of(g.second); })
      ->second;
}

class Finder {
 public:
  explicit Finder(const profile::Profile& profile)
      : profile_(profile),
        blame_(profile, Blame::Libraries::as_own),
        paths_(profile),
        numbers_(profile) {}

  ObjectReport find(const profile::Event& event, ObjectKind kind) {
    ObjectReport found{
        .kind = kind, .metric = metric_of(event, kind), .nodes = event.count("nodes")};
    Rows rows;
    for (const Row& row : event.accesses) rows.push_back(&row);
    found.samples = rows.size();
    if (kind == ObjectKind::false_sharing) {
      find_false_sharing(rows, found);
    } else {
      find_pairs(rows, found);
    }
    if (kind == ObjectKind::objects) find_bloat(event, rows, found);
    if (kind == ObjectKind::numa) {
      for (const auto& [site, part] : by_site(rows)) found.sites.push_back(summarize(part));
    }
    for (auto* list : {&found.findings, &found.sites}) {
      if (found.has_nothing_to_find()) list->clear();
      std::ranges::stable_sort(*list, std::greater(), [](const ObjectFinding& finding) {
        return std::pair(finding.mismatch, finding.weight);
      });
    }
    found.all_findings = found.findings.size();
    found.findings.resize(std::min(found.all_findings, max_findings));
    found.sites.resize(std::min(found.sites.size(), max_findings));
    return found;
  }

 private:
  static std::string_view metric_of(const profile::Event& event, ObjectKind kind) {
    if (kind == ObjectKind::reuse) return "reuses";
    if (kind == ObjectKind::false_sharing) return "falsely shared stores";
    if (event.weighting == "cache-misses") return "cache misses";
    if (event.weighting == "page-faults") return "page faults";
    return kind == ObjectKind::numa ? "sampled accesses" : "stall time (estimated)";
  }

  std::uint32_t line_of(StackId stack) {
    return stack == StackId{} ? 0 : paths_.line_of(blame_.frame_of(stack));
  }
  std::uint32_t number_of(MemberId member) const { return numbers_.of_member[raw(member)]; }

  std::map<std::uint64_t, Rows> by_site(const Rows& rows) {
    return group(rows, [&](const Row& row) {
      return pair_key(numbers_.of_type[raw(row.member)], line_of(row.first));
    });
  }

  ObjectFinding summarize(const Rows& rows) {
    ObjectFinding finding;
    std::uint64_t observed = 0;
    for (const Row* row : rows) {
      finding.weight += row->weight;
      if (row->site == SiteEvidence::observed) observed += row->weight;
      if (row->page_node != row->cpu_node) finding.mismatch += row->weight;
      finding.gaps.add(row->gap, row->weight);
    }
    finding.samples = rows.size();

    const auto paths = group(rows, [&](const Row& row) {
      return std::tuple(number_of(row.member), paths_.path_of(row.first),
                        paths_.path_of(row.second), row.page_node);
    });
    finding.paths = paths.size();
    const Row& row = *heaviest(group(heaviest(paths), [](const Row& r) {
                        return std::pair(r.first, r.second);
                      })).front();
    const auto access = [&](StackId s) {
      return BlamedStack{s, blame_.frame_of(s), blame_.is_own(s)};
    };
    if (row.first != StackId{}) {
      finding.first = access(row.first);
      finding.site =
          2 * observed > finding.weight ? SiteEvidence::observed : SiteEvidence::inferred;
    }
    finding.second = access(row.second);
    finding.member = row.member;
    finding.page_node = row.page_node;
    finding.first_member = row.first_member;
    finding.first_thread = row.first_thread;
    finding.second_thread = row.thread;
    finding.relation = row.relation;
    finding.distance = row.distance;
    return finding;
  }

  void find_pairs(const Rows& rows, ObjectReport& found) {
    const auto pairs = group(rows, [&](const Row& row) {
      return std::tuple(number_of(row.member), line_of(row.first), line_of(row.second));
    });
    for (const auto& [key, part] : pairs) {
      const ObjectFinding& finding = found.findings.emplace_back(summarize(part));
      found.weight += finding.weight;
      found.mismatch += finding.mismatch;
    }
    for (const Row* row : rows) found.gaps.add(row->gap, row->weight);
  }

  void find_bloat(const profile::Event& event, const Rows& rows, ObjectReport& found) {
    std::map<std::uint64_t, Bloat> made;
    std::uint64_t all = 0;
    for (const profile::Allocation& allocation : event.allocations) {
      all += allocation.count;
      const auto type = numbers_.types.find(profile_.members[raw(allocation.type)].type);
      Bloat& site = made[pair_key(type->second, line_of(allocation.stack))];
      site.allocations += allocation.count;
      site.bytes += allocation.bytes;
    }
    for (const auto& [key, part] : by_site(rows)) {
      Bloat site = made[key];
      if (site.allocations < least_bloat_allocations) continue;
      site.accesses = summarize(part);
      site.allocation_share = share(site.allocations, all);
      site.score = std::sqrt(site.allocation_share * share(site.accesses.weight, found.weight));
      found.bloat.push_back(site);
    }
    std::ranges::stable_sort(found.bloat, std::greater(), &Bloat::score);
    found.bloat.resize(std::min(found.bloat.size(), max_findings));
  }

  // Padding does not help two fields that both threads write, as they do under a lock.
  void find_false_sharing(Rows rows, ObjectReport& found) {
    const auto later = [&](const Row& r) {
      return pair_key(number_of(r.member), line_of(r.second));
    };
    const auto earlier = [&](const Row& r) {
      return pair_key(number_of(r.first_member), line_of(r.first));
    };
    std::map<std::uint64_t, std::uint64_t> shared;
    found.truly_shared = std::erase_if(rows, [&](const Row* row) {
      if (row->relation != Relation::same_bytes) return false;
      ++shared[later(*row)];
      ++shared[earlier(*row)];
      return true;
    });
    const auto pairs = group(rows, [&](const Row& row) {
      return std::pair(std::min(earlier(row), later(row)), std::max(earlier(row), later(row)));
    });
    for (const auto& [ends, part] : pairs) {
      if (4 * std::min(shared[ends.first], shared[ends.second]) >= part.size()) {
        found.truly_shared += part.size();
        continue;
      }
      // Any two objects that lie side by side are written one after the other now and then.
      if (part.size() < least_finding_samples) continue;
      ObjectFinding& finding = found.findings.emplace_back(summarize(part));
      const auto ways =
          group(part, [](const Row& r) { return std::pair(r.first_thread, r.thread); });
      finding.both_ways = std::ranges::any_of(ways, [&](const auto& way) {
        return ways.contains({way.first.second, way.first.first});
      });
      found.weight += finding.weight;
    }
  }

  const profile::Profile& profile_;
  const Blame blame_;
  SourcePaths paths_;
  const MemberNumbers numbers_;
};

void warn(profile::Profile& profile, const profile::Event& event, const ObjectReport& found) {
  // That few stores are shared is the answer, and no lack of data.
  const std::uint64_t tries =
      found.kind == ObjectKind::false_sharing ? event.count("tick-armed") : found.samples;
  if (tries < least_verdicts && !found.has_nothing_to_find()) {
    profile.warnings.push_back(
        {"too-few-accesses",
         fmt::format("{} has only {} sampled accesses, so its findings and their order may be "
                     "chance. Record for longer, or at a shorter interval such as '-i 1ms'.",
                     event.name, tries)});
  }
  const std::uint64_t missed = event.count("tick-unmodelled") + event.count("tick-no-descriptor") +
                               event.count("tick-backed-off") +
                               event.count("tick-during-collection") + event.count("tick-no-node");
  if (const double part = share(missed, event.count("java-ticks"));
      part > 0.1 && !found.has_nothing_to_find()) {
    profile.warnings.push_back(
        {"ticks-unfollowed",
         fmt::format("{:.0f}% of the ticks in Java code gave {} no sample, and its figures leave "
                     "that time out. The counts of ticks say why.",
                     100 * part, event.name)});
  }
}

}  // namespace

void Gaps::add(Nanos gap, std::uint64_t weight) {
  std::size_t bucket = 0;
  while (bucket + 1 < bucket_count && gap >= end_of(bucket)) ++bucket;
  weights[bucket] += weight;
}

std::size_t Gaps::median_bucket() const {
  std::uint64_t total = 0, below = 0;
  for (const std::uint64_t weight : weights) total += weight;
  std::size_t bucket = 0;
  while (2 * (below += weights[bucket]) < total) ++bucket;
  return bucket;
}

std::string_view name_of(SiteEvidence site) {
  return std::array{"unknown", "inferred", "observed"}[raw(site)];
}

std::string name_of(const profile::Member& member) {
  if (member.field.empty()) return member.type;
  return member.type + (member.field.starts_with('(') ? " " : ".") + member.field;
}

void sample_object_accesses(profile::Profile& profile) {
  for (profile::Event& event : profile.events) {
    if (!event.object_kind()) continue;
    event.samples.clear();
    for (const Row& row : event.accesses) {
      if (row.relation == Relation::same_bytes) continue;
      event.samples.push_back(
          {row.time, row.weight, row.thread, row.second, profile::Verdict::state, false});
    }
  }
}

std::vector<std::optional<ObjectReport>> find_objects(profile::Profile& profile) {
  std::optional<Finder> finder;
  std::vector<std::optional<ObjectReport>> all;
  for (const profile::Event& event : profile.events) {
    std::optional<ObjectReport>& found = all.emplace_back();
    const auto kind = event.object_kind();
    if (!kind) continue;
    if (!finder) finder.emplace(profile);
    found = finder->find(event, *kind);
    warn(profile, event, *found);
  }
  return all;
}

}  // namespace jitsight::analysis
