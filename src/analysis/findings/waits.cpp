#include "analysis/findings/waits.h"

#include <set>

#include "analysis/findings/idle.h"

namespace jitsight::analysis {
namespace {

using profile::Sample;

std::string without_numbers(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !pattern.ends_with('#')) pattern += is_digit ? '#' : c;
  }
  return pattern;
}

std::vector<IdleThreads> group_idle(const profile::Profile& profile,
                                    const std::map<ThreadId, std::uint64_t>& weights) {
  std::map<std::string, IdleThreads> by_pattern;
  std::set<std::pair<std::string, ThreadId>> counted;
  for (const auto& [id, weight] : weights) {
    const std::string& name = profile.threads[raw(id)].name;
    const std::string pattern = without_numbers(name);
    IdleThreads& group = by_pattern[pattern];
    const bool is_new = counted.emplace(pattern, profile.threads[raw(id)].first_id).second;
    group = {group.threads == 0 ? name : pattern, group.threads + is_new, group.weight + weight};
  }
  std::vector<IdleThreads> groups;
  for (const auto& [pattern, group] : by_pattern) groups.push_back(group);
  std::ranges::stable_sort(groups, std::greater(), &IdleThreads::weight);
  return groups;
}

std::size_t count_threads(const profile::Profile& profile, const LineGroups::Group& group) {
  std::set<ThreadId> distinct;
  for (const auto& [id, weight] : group.threads) {
    if (profile.threads[raw(id)].is_group) return 0;
    distinct.insert(profile.threads[raw(id)].first_id);
  }
  return distinct.size();
}

class WaitFinder {
 public:
  WaitFinder(const profile::Profile& profile, const profile::Event& wall)
      : profile_(profile), wall_(wall), reasons_(profile), blame_(profile), paths_(profile) {}

  Waits find() {
    Waits waits;
    waits.is_idle = find_idle(profile_, wall_, reasons_);
    waits.without_idle = {wall_.name, wall_.sampler, wall_.interval};
    LineGroups groups(blame_, paths_);
    std::map<ThreadId, std::uint64_t> idle;
    for (std::size_t i = 0; i < wall_.samples.size(); ++i) {
      const Sample& sample = wall_.samples[i];
      const auto reason = reasons_.reason_of(sample);
      (!reason ? waits.running : waits.is_idle[i] ? waits.idle : waits.waiting) += sample.weight;
      if (waits.is_idle[i]) {
        idle[sample.thread] += sample.weight;
        continue;
      }
      waits.without_idle.samples.push_back(sample);
      if (!reason) continue;
      waits.reasons[raw(*reason)] += sample.weight;
      groups.add(reason == Reason::run_queue ? LineGroups::Key(raw(*reason), 0)
                                             : groups.key_of(raw(*reason), sample.stack),
                 sample);
    }
    std::map<LineGroups::Key, std::vector<const profile::Hold*>> holds;
    for (const profile::Hold& hold : wall_.holds)
      holds[groups.key_of(raw(reason_of(hold)), hold.stack)].push_back(&hold);
    for (const LineGroups::Group& group : groups.ranked()) {
      waits.findings.push_back({Reason(group.key.first), group.where, group.heaviest_thread,
                                count_threads(profile_, group), group.weight});
      Wait& wait = waits.findings.back();
      wait.holders = rank_holders(profile_, reasons_, LineGroups(blame_, paths_), holds[group.key]);
      for (const profile::Hold* hold : holds[group.key]) wait.held += hold->weight;
    }
    waits.idle_threads = group_idle(profile_, idle);
    return waits;
  }

 private:
  const profile::Profile& profile_;
  const profile::Event& wall_;
  const WaitReasons reasons_;
  const Blame blame_;
  SourcePaths paths_;
};

}  // namespace

std::vector<Holder> rank_holders(const profile::Profile& profile, const WaitReasons& reasons,
                                 LineGroups groups,
                                 const std::vector<const profile::Hold*>& holds) {
  for (const profile::Hold* hold : holds) {
    if (hold->holder.stack == StackId{}) continue;
    Sample holder = hold->holder;
    holder.weight = hold->weight;
    groups.add(number_of(reasons.reason_of(holder)), holder);
  }
  std::vector<Holder> holders;
  for (const LineGroups::Group& group : groups.ranked())
    holders.push_back({group.where, reason_numbered(group.key.first), group.heaviest_thread,
                       count_threads(profile, group), group.weight});
  return holders;
}

std::vector<std::optional<Waits>> find_waits(const profile::Profile& profile) {
  std::vector<std::optional<Waits>> all;
  for (const profile::Event& event : profile.events) {
    // Stacks from another profiler have no interval, and no thread states.
    const bool is_wall = event.kind == SampleKind::wall_time && event.interval != Nanos{};
    all.push_back(is_wall ? std::optional(WaitFinder(profile, event).find()) : std::nullopt);
  }
  return all;
}

}  // namespace jitsight::analysis
