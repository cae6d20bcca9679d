#include "analysis/waits.h"

#include "analysis/line_groups.h"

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
  for (const auto& [id, weight] : weights) {
    const std::string& name = profile.threads[raw(id)].name;
    const std::string pattern = without_numbers(name);
    IdleThreads& group = by_pattern[pattern];
    group = {group.threads == 0 ? name : pattern, group.threads + 1, group.weight + weight};
  }
  std::vector<IdleThreads> groups;
  for (const auto& [pattern, group] : by_pattern) groups.push_back(group);
  std::ranges::stable_sort(groups, std::greater(), &IdleThreads::weight);
  return groups;
}

class WaitFinder {
 public:
  WaitFinder(const profile::Profile& profile, const profile::Event& wall)
      : profile_(profile), wall_(wall), reasons_(profile), blame_(profile), paths_(profile) {}

  Waits find() {
    Waits waits;
    waits.is_idle = reasons_.find_idle(wall_);
    LineGroups groups(blame_, paths_);
    std::map<ThreadId, std::uint64_t> idle;
    for (std::size_t i = 0; i < wall_.samples.size(); ++i) {
      const Sample& sample = wall_.samples[i];
      const auto reason = reasons_.reason_of(sample);
      (!reason ? waits.running : waits.is_idle[i] ? waits.idle : waits.waiting) += sample.weight;
      if (waits.is_idle[i]) {
        idle[sample.thread] += sample.weight;
      } else if (reason) {
        waits.reasons[raw(*reason)] += sample.weight;
        groups.add(raw(*reason), sample);
      }
    }
    std::map<LineGroups::Key, std::vector<const profile::Hold*>> holds;
    for (const profile::Hold& hold : wall_.holds) {
      holds[groups.key_of(raw(Reason::monitor), hold.stack)].push_back(&hold);
    }
    for (const LineGroups::Group& group : groups.ranked()) {
      waits.findings.push_back({Reason(group.key.first), group.where, group.heaviest_thread,
                                group.threads.size(), group.weight});
      add_holders(waits.findings.back(), holds[group.key]);
    }
    waits.idle_threads = group_idle(profile_, idle);
    return waits;
  }

 private:
  void add_holders(Wait& wait, const std::vector<const profile::Hold*>& holds) {
    constexpr std::uint32_t running = reason_count;
    LineGroups groups(blame_, paths_);
    for (const profile::Hold* hold : holds) {
      wait.held += hold->weight;
      if (hold->holder.stack == StackId{}) continue;
      Sample holder = hold->holder;
      holder.weight = hold->weight;
      const auto reason = reasons_.reason_of(holder);
      groups.add(reason ? raw(*reason) : running, holder);
    }
    for (const LineGroups::Group& group : groups.ranked()) {
      const std::uint32_t doing = group.key.first;
      wait.holders.push_back({group.where,
                              doing == running ? std::nullopt : std::optional(Reason(doing)),
                              group.heaviest_thread, group.weight});
    }
  }

  const profile::Profile& profile_;
  const profile::Event& wall_;
  const WaitReasons reasons_;
  const Blame blame_;
  SourcePaths paths_;
};

}  // namespace

std::vector<std::optional<Waits>> find_waits(const profile::Profile& profile) {
  std::vector<std::optional<Waits>> all;
  for (const profile::Event& event : profile.events) {
    // Stacks from another profiler have no interval, and no thread states.
    const bool is_wall = event.name == "wall" && event.interval != Nanos{};
    all.push_back(is_wall ? std::optional(WaitFinder(profile, event).find()) : std::nullopt);
  }
  return all;
}

profile::Event without_idle_samples(const profile::Event& wall, const Waits& waits) {
  profile::Event busy{wall.name, wall.sampler, wall.interval};
  for (std::size_t i = 0; i < wall.samples.size(); ++i) {
    if (!waits.is_idle[i]) busy.samples.push_back(wall.samples[i]);
  }
  return busy;
}

}  // namespace jitsight::analysis
