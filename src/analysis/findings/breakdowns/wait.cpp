// Why the threads of wall wait, and who holds the locks that they wait for.
#include <algorithm>
#include <numeric>

#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {
namespace {

constexpr std::size_t shown_waits = 15, shown_holders = 3, idle_names = 6;

std::string describe_time(std::uint64_t samples, const profile::Event& wall) {
  return fmt::format("{:.2f} s", double(samples) * to_seconds(wall.interval));
}

std::string describe_idle(const Waits& waits) {
  std::string names;
  std::size_t others = 0;
  for (std::size_t i = 0; i < waits.idle_threads.size(); ++i) {
    const IdleThreads& group = waits.idle_threads[i];
    if (i >= idle_names) {
      others += group.threads;
    } else {
      names += (i == 0 ? "" : ", ") + group.name +
               (group.threads > 1 ? " (" + grouped(group.threads) + ")" : "");
    }
  }
  return "Idle, and left out below: " + names +
         (others > 0 ? " and " + grouped(others) + " more." : ".");
}

std::string describe_reasons(const Waits& waits) {
  std::array<std::size_t, reason_count> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return waits.reasons[i]; });
  std::string text;
  for (const std::size_t i : order) {
    if (waits.reasons[i] == 0) break;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", reason_names[i].title,
                        percent(waits.reasons[i], waits.waiting));
  }
  return "Of the waiting: " + text + ".";
}

std::string describe_threads(const Report& report, ThreadId commonest, std::size_t count) {
  return "[" + report.profile.threads[raw(commonest)].name + "]" +
         (count > 1 ? " and " + grouped(count - 1) + " more" : "");
}

void add_holders(Finding& finding, const Report& report, const Wait& wait) {
  std::vector<Evidence> holders;
  std::uint64_t unknown = wait.held;
  for (const Holder& holder : wait.holders) {
    unknown -= holder.weight;
    holders.push_back({{"share", share(holder.weight, wait.held)},
                       {"doing", std::string(key_of(holder.reason))},
                       {"thread", report.profile.threads[raw(holder.thread)].name},
                       {"threads", holder.threads}});
    add_place(holders.back(), holder.where);
    if (holders.size() > shown_holders) continue;
    finding.stacks.push_back({fmt::format("{} held by {}, {}", percent(holder.weight, wait.held),
                                          describe_threads(report, holder.thread, holder.threads),
                                          describe_doing(holder.reason)),
                              holder.where});
  }
  finding.evidence.push_back({"holders", std::move(holders)});
  if (10 * unknown > wait.held)
    finding.note = percent(unknown, wait.held) +
                   " between holders, or the holder was not sampled while it held the lock";
}

Finding finding_of(const Report& report, const profile::Event& wall, const Waits& waits,
                   const Wait& wait) {
  const std::string part = percent(wait.weight, waits.waiting),
                    reason(reason_names[raw(wait.reason)].title);
  Finding finding{.evidence = {{"share", share(wait.weight, waits.waiting)},
                               {"seconds", double(wait.weight) * to_seconds(wall.interval)},
                               {"reason", std::string(reason_names[raw(wait.reason)].key)},
                               {"thread", report.profile.threads[raw(wait.thread)].name},
                               count_or_null("threads", wait.threads)},
                  .title = reason,
                  .at = wait.where.blamed,
                  .figures = {{part, "of the waiting"}, {describe_time(wait.weight, wall), ""}},
                  .stacks = {{describe_threads(report, wait.thread, wait.threads), wait.where}}};
  add_place(finding.evidence, wait.where);
  if (wait.reason == Reason::monitor || wait.held > 0) add_holders(finding, report, wait);
  if (wait.reason == Reason::run_queue) {
    if (wait.threads > 0) finding.stacks[0].role = counted(wait.threads, "thread");
    finding.note = "This is for all lines together, of which that is the commonest.";
  }
  // A large share of hardly any waiting is no news.
  if (10 * waits.waiting >= waits.running)
    finding.headline = {part, "of the waiting is in ", ". The reason: " + reason + "."};
  return finding;
}

Evidence summary_of(const Waits& waits, const recording::Progress& total) {
  const std::uint64_t all = waits.running + waits.waiting + waits.idle;
  Evidence reasons;
  for (std::size_t i = 0; i < reason_count; ++i)
    reasons.push_back({std::string(reason_names[i].key), share(waits.reasons[i], waits.waiting)});
  Evidence summary{{"running", share(waits.running, all)},
                   {"waiting", share(waits.waiting, all)},
                   {"idle", share(waits.idle, all)},
                   {"reasons", reasons}};
  if (total.cpu_periods > 0)
    summary.push_back({"cgroup", Evidence{{"periods", total.cpu_periods},
                                          {"throttled_periods", total.throttled_periods}}});
  std::vector<Evidence> idle;
  for (const IdleThreads& group : waits.idle_threads)
    idle.push_back(
        {{"name", group.name}, {"threads", group.threads}, {"share", share(group.weight, all)}});
  summary.push_back({"idle_threads", std::move(idle)});
  return summary;
}

}  // namespace

std::optional<Breakdown> wait_breakdown(const Report& report, std::size_t index) {
  if (!report.waits[index]) return std::nullopt;
  const Waits& waits = *report.waits[index];
  const profile::Event& wall = report.profile.events[index];
  const recording::Progress total = profile::total_cost(report.profile.sources);
  Breakdown breakdown{
      .group_key = "waits", .list_key = "findings", .summary = summary_of(waits, total)};
  if (wall.samples.empty()) return breakdown;
  breakdown.heading =
      fmt::format("Why does it wait? The threads ran for {}, waited for {} and were idle for {}.",
                  describe_time(waits.running, wall), describe_time(waits.waiting, wall),
                  describe_time(waits.idle, wall));
  if (waits.idle > 0) breakdown.notes.push_back(describe_idle(waits));
  if (waits.waiting == 0) return breakdown;
  breakdown.notes.push_back(describe_reasons(waits));
  if (total.throttled_periods > 0) {
    breakdown.notes.push_back(
        fmt::format("The cgroup's CPU limit throttled the JVM in {} of the recording's {} periods. "
                    "Raise the limit, or run fewer threads.",
                    grouped(total.throttled_periods), grouped(total.cpu_periods)));
  }
  breakdown.columns = {"share", "time", "reason", "your nearest line, and its threads"};
  for (const Wait& wait : waits.findings) {
    breakdown.list.push_back(finding_of(report, wall, waits, wait));
    breakdown.list.back().is_shown = breakdown.list.size() <= shown_waits;
  }
  if (waits.findings.size() > shown_waits)
    breakdown.rest = grouped(waits.findings.size() - shown_waits) + " more";
  return breakdown;
}

}  // namespace jitsight::analysis
