// The resident memory by its parts, at the start and at the end.
#include "analysis/core/memory_history.h"
#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {
namespace {

using recording::MemoryPart;
using recording::MemoryUse;

std::string size_of(std::uint64_t bytes) { return describe_weight(bytes, WeightUnit::bytes); }

std::string change_of(std::uint64_t before, std::uint64_t after) {
  constexpr std::uint64_t least = 100 << 10;
  return after >= before + least   ? "+" + size_of(after - before)
         : before >= after + least ? "-" + size_of(before - after)
                                   : "";
}

Evidence evidence_of(const MemoryUse& use) {
  Evidence parts;
  for (std::size_t i = 0; i < use.parts.size(); ++i)
    parts.push_back({std::string(memory_part_names[i].key), use.parts[i]});
  return {{"seconds", to_seconds(use.time)},
          {"resident_bytes", use.resident()},
          {"parts", std::move(parts)},
          {"threads", std::uint64_t{use.threads}},
          {"classes", std::uint64_t{use.classes}},
          {"class_loaders", std::uint64_t{use.class_loaders}}};
}

}  // namespace

std::optional<Breakdown> memory_breakdown(const Report& report) {
  constexpr std::size_t most_listed = 1000;
  constexpr std::int64_t least_growth = 1 << 20;
  const std::vector<MemoryUse> history = memory_history(report.profile);
  if (history.empty()) return std::nullopt;
  const MemoryUse &first = history.front(), &last = history.back();
  const auto growth = [&](std::size_t part) {
    return std::int64_t(last.parts[part] - first.parts[part]);
  };
  std::vector<std::size_t> parts(last.parts.size());
  std::iota(parts.begin(), parts.end(), 0);
  std::ranges::stable_sort(parts, std::greater(),
                           [&](std::size_t part) { return last.parts[part]; });
  const std::size_t grown = *std::ranges::max_element(parts, {}, growth);
  const std::uint64_t peak = std::ranges::max(history, {}, &MemoryUse::resident).resident();

  Table table{fmt::format("Resident memory: {}", size_of(last.resident())),
              {"at the start", "at the end", "change", "part"},
              3};
  if (last.limit > 0)
    table.title += fmt::format(", {} of the cgroup's limit of {}",
                               percent(last.resident(), last.limit), size_of(last.limit));
  if (peak > last.resident() * 21 / 20) table.title += ", after a peak of " + size_of(peak);
  const bool has_grown = growth(grown) >= least_growth;
  table.title +=
      has_grown ? fmt::format(". Grew most: {}", memory_part_names[grown].title) : ". No part grew";
  for (const std::size_t part : parts) {
    const bool is_estimate =
        part == raw(MemoryPart::malloc_in_use) || part == raw(MemoryPart::malloc_free);
    std::string title =
        std::string(memory_part_names[part].title) + (is_estimate ? " (estimated)" : "");
    if (part == raw(MemoryPart::thread_stacks))
      title += fmt::format(" ({} to {})", grouped(first.threads), counted(last.threads, "thread"));
    table.rows.push_back({size_of(first.parts[part]), size_of(last.parts[part]),
                          change_of(first.parts[part], last.parts[part]), title});
  }

  Breakdown breakdown{
      .group_key = "memory",
      .list_key = "timeline",
      .summary = {count_or_null("limit_bytes", last.limit),
                  {"peak_bytes", peak},
                  has_grown ? Field{"grew_most", std::string(memory_part_names[grown].key)}
                            : Field{"grew_most", nullptr},
                  {"start", evidence_of(first)},
                  {"end", evidence_of(last)}},
      .tables = {table}};
  for (const MemoryUse& use : thinned(history, most_listed))
    breakdown.list.push_back({evidence_of(use)});
  return breakdown;
}

}  // namespace jitsight::analysis
