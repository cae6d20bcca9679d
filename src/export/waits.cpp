#include "export/waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "export/overview.h"
#include "export/sites.h"

namespace jitsight::exports {
namespace {

using analysis::reason_names;
using analysis::Report;
using analysis::Waits;

constexpr std::size_t wait_rows = 15, holder_rows = 3, idle_names = 6;

std::string describe_time(std::uint64_t samples, const profile::Event& wall) {
  return fmt::format("{:.2f} s", double(samples) * to_seconds(wall.interval));
}

std::string describe_idle(const Waits& waits) {
  std::string names;
  std::size_t others = 0;
  for (std::size_t i = 0; i < waits.idle_threads.size(); ++i) {
    const analysis::IdleThreads& group = waits.idle_threads[i];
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
  std::array<std::size_t, analysis::reason_count> order{};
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

std::string describe_doing(const analysis::Holder& holder) {
  if (!holder.reason) return "running";
  return (holder.reason == analysis::Reason::run_queue ? "" : "in ") +
         std::string(reason_names[raw(*holder.reason)].title);
}

std::string describe_holders(const Report& report, const analysis::Wait& wait) {
  std::string text;
  std::uint64_t unknown = wait.held;
  for (std::size_t i = 0; i < wait.holders.size(); ++i) {
    const analysis::Holder& holder = wait.holders[i];
    unknown -= holder.weight;
    if (i >= holder_rows) continue;
    text +=
        fmt::format("{:22}{:>6} held by [{}]{}, {} at {}\n", "", percent(holder.weight, wait.held),
                    report.profile.threads[raw(holder.thread)].name,
                    holder.threads > 1 ? " and " + grouped(holder.threads - 1) + " more" : "",
                    describe_doing(holder), describe_line(report, holder.where.blamed));
  }
  if (10 * unknown > wait.held) {
    text += fmt::format(
        "{:22}{:>6} between holders, or the holder was not sampled while it held the lock\n", "",
        percent(unknown, wait.held));
  }
  return text;
}

}  // namespace

std::string describe_throttling(const Report& report) {
  const recording::Progress total = profile::total_cost(report.profile.sources);
  if (total.throttled_periods == 0) return "";
  return fmt::format(
      "The cgroup's CPU limit throttled the JVM in {} of the recording's {} periods. Raise the "
      "limit, or run fewer threads.",
      grouped(total.throttled_periods), grouped(total.cpu_periods));
}

std::string describe_deadlocks(const Report& report,
                               std::span<const analysis::Deadlock> deadlocks) {
  std::string text;
  for (const auto& [links, first_seen] : deadlocks.first(std::min(wait_rows, deadlocks.size()))) {
    text += fmt::format(
        "\nA deadlock of {} threads, first seen at {:.1f} s. Take these locks in one order "
        "everywhere.\n",
        links.size(), to_seconds(first_seen));
    const auto name_of = [&](std::size_t i) {
      return report.profile.threads[raw(links[i % links.size()].thread)].name;
    };
    for (std::size_t i = 0; i < links.size(); ++i) {
      text += fmt::format("  [{}] waits at {} for a lock that [{}] holds\n", name_of(i),
                          describe_line(report, links[i].where.blamed), name_of(i + 1));
    }
  }
  if (deadlocks.size() > wait_rows)
    text += fmt::format("  ... and {} more\n", grouped(deadlocks.size() - wait_rows));
  return text;
}

std::string describe_waits(const Report& report, const profile::Event& wall, const Waits& waits) {
  std::string text =
      fmt::format("Why does it wait? The threads ran for {}, waited for {} and were idle for {}.\n",
                  describe_time(waits.running, wall), describe_time(waits.waiting, wall),
                  describe_time(waits.idle, wall));
  if (waits.idle > 0) text += wrapped(describe_idle(waits), "  ", "    ");
  if (waits.waiting == 0) return text;
  text += wrapped(describe_reasons(waits), "  ", "    ");
  if (const std::string throttling = describe_throttling(report); !throttling.empty())
    text += wrapped(throttling, "  ", "    ");
  constexpr std::string_view columns = "{:>8}{:>11}  {:<18}{}\n";
  text += fmt::format(columns, "share", "time", "reason", "your nearest line, and its threads");
  for (const analysis::Wait& wait :
       std::span(waits.findings).first(std::min(wait_rows, waits.findings.size()))) {
    const std::string where = fmt::format(
        "{}{}  [{}]{}", wait.reason == analysis::Reason::run_queue ? "any line, most often " : "",
        describe_line(report, wait.where.blamed), report.profile.threads[raw(wait.thread)].name,
        wait.threads > 1 ? " and " + grouped(wait.threads - 1) + " more" : "");
    text +=
        fmt::format(columns, percent(wait.weight, waits.waiting), describe_time(wait.weight, wall),
                    reason_names[raw(wait.reason)].title, where);
    text += describe_holders(report, wait);
  }
  if (waits.findings.size() > wait_rows) {
    text += fmt::format("{:39}... and {} more\n", "", grouped(waits.findings.size() - wait_rows));
  }
  return text;
}

}  // namespace jitsight::exports
