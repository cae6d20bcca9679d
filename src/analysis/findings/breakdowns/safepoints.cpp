// The safepoints of the whole recording, by operation.
#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {

std::optional<Breakdown> safepoint_breakdown(const Report& report) {
  constexpr std::size_t most_listed = 1000;
  struct Total {
    std::uint64_t count = 0;
    double seconds = 0, longest = 0, longest_to_reach = 0;
  };
  std::vector<const recording::Safepoint*> all;
  std::map<std::string, Total> operations;
  std::uint64_t missed = 0;
  for (const profile::Source& source : report.profile.sources) {
    for (const recording::Safepoint& one : source.safepoints) {
      all.push_back(&one);
      missed += one.missed;
      Total& total = operations[one.operation.empty() ? "(not seen)" : one.operation];
      total = {total.count + 1, total.seconds + to_seconds(one.length),
               std::max(total.longest, to_seconds(one.length)),
               std::max(total.longest_to_reach, to_seconds(one.to_reach))};
    }
  }
  if (all.empty()) return std::nullopt;

  std::vector<std::pair<std::string, Total>> ranked(operations.begin(), operations.end());
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& entry) { return entry.second.seconds; });
  Table table{
      "Safepoints" +
          (missed > 0 ? ", beside " + grouped(missed) + " short ones that were only counted" : ""),
      {"in all", "count", "longest", "longest to reach", "operation"},
      4};
  for (const auto& [name, total] : ranked)
    table.rows.push_back({describe_length(total.seconds), grouped(total.count),
                          describe_length(total.longest), describe_length(total.longest_to_reach),
                          name});

  Breakdown breakdown{.group_key = "safepoints",
                      .list_key = "longest",
                      .summary = {{"count", std::uint64_t{all.size()}}, {"missed", missed}},
                      .tables = {table}};
  std::ranges::stable_sort(all, std::greater(), &recording::Safepoint::length);
  for (const recording::Safepoint* one : std::span(all).first(std::min(all.size(), most_listed))) {
    breakdown.list.push_back(
        {{one->operation.empty() ? Field{"operation", nullptr} : Field{"operation", one->operation},
          {"start_seconds", to_seconds(one->start)},
          {"seconds", to_seconds(one->length)},
          {"seconds_to_reach", to_seconds(one->to_reach)},
          {"exact", !one->is_rough}}});
  }
  return breakdown;
}

}  // namespace jitsight::analysis
