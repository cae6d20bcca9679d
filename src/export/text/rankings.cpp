#include "export/text/rankings.h"

#include <fmt/format.h>

#include "analysis/core/figures.h"
#include "export/text/trees.h"
#include "export/text/trust.h"

namespace jitsight::exports {
namespace {

using analysis::CallTree;
using analysis::GroupBy;
using analysis::Report;

template <typename Item, typename Describe>
Ranking ranking_of(std::string heading, std::size_t indent, const std::vector<Item>& items,
                   std::size_t most, Describe describe) {
  Ranking ranking{std::move(heading), indent, items.size()};
  for (const Item& item : std::span(items).first(std::min(most, items.size())))
    ranking.rows.push_back(describe(item));
  return ranking;
}

// The commonest kind, with its share unless that is nearly all.
std::string describe_kind(const analysis::MethodTotal& method) {
  const auto* commonest = std::ranges::max_element(method.kinds);
  const auto kind = profile::Kind(commonest - method.kinds.begin());
  if (kind == profile::Kind::none) return "";
  const double part = analysis::share(*commonest, method.total);
  return part >= 0.995 ? std::string(name_of(kind))
                       : fmt::format("{} {:.0f}%", name_of(kind), 100 * part);
}

Ranking groups_of(const Report& report, std::size_t index, const CallTree& tree, std::size_t most) {
  const profile::Event& event = report.profile.events[index];
  const GroupBy by = report.request.by;
  const auto [title, column] = by == GroupBy::type      ? std::pair("classes", "class")
                               : by == GroupBy::package ? std::pair("packages", "package")
                                                        : std::pair("thread pools", "pool");
  const bool by_self = report.request.sort == analysis::SortBy::self;
  return ranking_of(
      fmt::format("Hottest {} by {} {} ({})\n{:>8}{:>8}  {}", title, by_self ? "self" : "total",
                  measure_of(event), event.name, "self", "total", column),
      18, report.groups(index, tree), most, [&](const analysis::Group& group) {
        return fmt::format("{:>8}{:>8}  {}", percent(group.self, tree.total()),
                           percent(group.total, tree.total()), group.name);
      });
}

}  // namespace

std::string Ranking::describe(std::size_t most) const {
  most = std::min(most, rows.size());
  if (most == 0) return "";
  std::string text = "\n" + heading + "\n";
  for (const std::string& row : std::span(rows).first(most)) text += row + "\n";
  return count > most
             ? text + fmt::format("{:{}}... and {} more\n", "", indent, grouped(count - most))
             : text;
}

Ranking own_methods_of(const Report& report, std::size_t index, const CallTree& own,
                       std::size_t most) {
  const profile::Event& event = report.profile.events[index];
  auto methods = rank_own_methods(report.profile, own, report.labels);
  if (report.request.sort == analysis::SortBy::total)
    std::ranges::stable_sort(methods, std::greater(), &analysis::OwnMethod::total);
  return ranking_of(fmt::format("Own methods by {} ({}), with the libraries that they "
                                "call\n{:>8}{:>8}  method → its heaviest library call",
                                measure_of(event), event.name, "own", "total"),
                    18, methods, most, [&](const analysis::OwnMethod& method) {
                      std::string row = fmt::format(
                          "{:>8}{:>8}  {}", percent(method.weight, own.total()),
                          percent(method.total, own.total()), report.labels.text(method.label));
                      if (4 * method.call_weight < method.weight) return row;
                      const std::string& call = report.labels.text(method.call);
                      return fmt::format("{} → {} {}", row,
                                         call.starts_with('[') ? call : analysis::short_name(call),
                                         percent(method.call_weight, own.total()));
                    });
}

Ranking hottest_of(const Report& report, std::size_t index, const CallTree& tree,
                   std::size_t most) {
  if (report.request.by != GroupBy::method) return groups_of(report, index, tree, most);
  const profile::Event& event = report.profile.events[index];
  const bool by_self = report.request.sort == analysis::SortBy::self;
  // All that an allocation or a lock has of its own is its type, which the sites have given.
  if (event.has_types() && by_self) return {};

  auto methods = rank_methods(tree, report.labels, report.request.sort);
  if (by_self) std::erase_if(methods, [](const auto& method) { return method.self == 0; });
  return ranking_of(
      fmt::format("Hottest methods by {} {} ({})\n{:>8}{:>8}  {:<17}method",
                  by_self ? "self" : "total", measure_of(event), event.name, "self", "total",
                  "kind"),
      35, methods, most, [&](const analysis::MethodTotal& method) {
        return fmt::format(
            "{:>8}{:>8}  {:<17}{}{}", percent(method.self, tree.total()),
            percent(method.total, tree.total()), describe_kind(method),
            report.labels.text(method.label),
            mark_trust(by_self ? report.trusts[index].methods[raw(method.label)] : method.trusts));
      });
}

Ranking threads_of(const Report& report, std::size_t index, std::uint64_t samples,
                   std::size_t most) {
  const profile::Event& event = report.shown(index);
  return ranking_of(fmt::format("Threads ({})\n{:>8}  thread", event.name, "total"), 10,
                    rank_threads(event, report.labels), most, [&](analysis::LabelWeight thread) {
                      return fmt::format("{:>8}  {}", percent(thread.weight, samples),
                                         report.labels.text(thread.label));
                    });
}

}  // namespace jitsight::exports
