// Puts the results of each analysis into the page's form.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "export/findings.h"
#include "export/html_findings.h"
#include "export/objects.h"
#include "export/overview.h"
#include "export/sites.h"
#include "export/waits.h"

namespace jitsight::exports::html {
namespace {

using analysis::Report;
using profile::Event;
using profile::ObjectKind;

constexpr std::size_t table_rows = 10, shown_holders = 2;

template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

std::string sentence(std::string_view phrase) {
  std::string text(trim(phrase));
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = char(text[0] - 'a' + 'A');
  return text.ends_with('.') ? text : text + ".";
}

void add_waste(Findings& findings, const Report& report, const analysis::Waste& waste,
               const analysis::Finding& finding) {
  const std::string share = percent(finding.weight, waste.wasted_weight);
  const Roles roles = roles_of(waste.kind);
  Pair pair{.frame = finding.first.blamed,
            .figures = {share + " of the waste", counted(finding.verdicts, "verdict")},
            .meaning = std::string(finding.meaning),
            .sides = {{std::string(roles.first), finding.first},
                      {std::string(roles.second), finding.second}}};
  if (finding.paths > 1) {
    pair.note = fmt::format("The heaviest of {} pairs of stacks, with {} of this finding.",
                            grouped(finding.paths), percent(finding.path_weight, finding.weight));
  }
  Headline headline{share, "of this waste is in ", ". " + pair.meaning};
  if (waste.knows_time) {
    headline.figure = rough_percent(finding.time);
    headline.before = "of the Java time is at stake in ";
    pair.figures.insert(pair.figures.begin(), headline.figure + " of the Java time at stake");
  }
  findings.add(report, pair, headline);
}

Findings of_waste(const Report& report, const Event& event, const analysis::Waste& waste) {
  const auto shown = waste.shown();
  if (!waste.has_enough_verdicts()) return {sentence(describe_findings(report, event, waste))};
  Findings findings{sentence(describe_fraction(event, waste))};
  if (shown.empty())
    return {findings.lead + " " + sentence(describe_findings(report, event, waste))};
  if (!waste.knows_time) findings.lead += " Record cpu as well to rank the findings by time.";
  for (const analysis::Finding* finding : shown) add_waste(findings, report, waste, *finding);
  if (shown.size() == 1) return findings;
  Table methods{"Where the waste is", {"Own", "Total", "Method"}, 2};
  for (const auto [id, own, total] : waste.methods) {
    const profile::Method& method = report.profile.methods[raw(id)];
    methods.rows.push_back({percent(own, waste.wasted_weight), percent(total, waste.wasted_weight),
                            report.request.naming.signatures ? method.signature : method.name});
  }
  findings.tables.push_back(methods);
  return findings;
}

Table gaps_of(const analysis::Objects& objects) {
  Table table{"Time between two accesses to one address", {"Share", "Time"}, 1};
  for (std::size_t i = 0; i < analysis::Gaps::bucket_count; ++i) {
    const std::uint64_t weight = objects.gaps.weights[i];
    if (weight > 0) table.rows.push_back({percent(weight, objects.weight), describe_gap(i)});
  }
  return table;
}

Table bloat_of(const Report& report, const analysis::Objects& objects) {
  Table table{"Bloat: allocated often, and costly to access",
              {"Made", "Cost", "Objects", "Type", "Allocation site"},
              3};
  for (const analysis::Bloat& bloat : first_of(objects.bloat, table_rows)) {
    const analysis::ObjectFinding& accesses = bloat.accesses;
    if (accesses.samples < analysis::least_finding_verdicts || !accesses.first) continue;
    table.rows.push_back(
        {rough_percent(bloat.allocation_share), percent(accesses.weight, objects.weight),
         grouped(rounded(bloat.allocations)), report.profile.members[raw(accesses.member)].type,
         describe_line(report, accesses.first->blamed)});
  }
  return table;
}

Findings of_objects(const Report& report, const Event& event, const analysis::Objects& objects) {
  const bool is_numa = objects.kind == ObjectKind::numa;
  const auto shown = analysis::Objects::shown(is_numa ? objects.sites : objects.findings);
  Findings findings{sentence(describe_objects(event, objects))};
  if (objects.has_nothing_to_find()) return findings;
  if (shown.empty()) {
    return {findings.lead + " " + sentence(describe_object_findings(report, event, objects))};
  }
  for (const analysis::ObjectFinding* finding : shown) {
    const FindingWords words = describe_object_finding(report, objects, *finding);
    const std::string member = analysis::name_of(report.profile.members[raw(finding->member)]);
    Pair pair{.title = member + " in ",
              .frame = finding->second.blamed,
              .figures = {words.title},
              .meaning = words.meaning,
              .sides = {{words.first, finding->first}, {words.second, finding->second}}};
    if (objects.kind == ObjectKind::reuse) {
      pair.figures.push_back("median " + describe_gap(finding->gaps.median_bucket()));
    }
    findings.add(report, pair,
                 {percent(is_numa ? finding->mismatch : finding->weight, objects.weight),
                  fmt::format("of the {}: {}{}, in ", objects.metric, member,
                              is_numa ? " from another node" : ""),
                  ". " + words.meaning});
  }
  findings.tables = {objects.kind == ObjectKind::reuse ? gaps_of(objects)
                                                       : bloat_of(report, objects)};
  return findings;
}

std::span<const analysis::Deadlock> deadlocks_in(const Report& report, const Event& event) {
  return first_of(report.deadlocks[&event - report.profile.events.data()],
                  analysis::shown_findings);
}

void add_deadlocks(Findings& findings, const Report& report, const Event& event) {
  for (const auto& [links, first_seen] : deadlocks_in(report, event)) {
    Pair pair{.title = "deadlock in ",
              .frame = links.front().where.blamed,
              .figures = {counted(links.size(), "thread"),
                          fmt::format("first seen at {:.1f} s", to_seconds(first_seen))},
              .meaning =
                  "Each thread waits for a lock that the next holds. Take these locks in one order "
                  "everywhere."};
    for (const auto& [thread, where] : links)
      pair.sides.push_back({"[" + report.profile.threads[raw(thread)].name + "] at", where});
    findings.add(report, pair,
                 {grouped(links.size()), "threads are in a deadlock in ", ". " + pair.meaning});
  }
}

Findings of_sites(const Report& report, const Event& event, const analysis::Summary& summary,
                  const analysis::Sites& sites) {
  const bool is_lock = event.unit == WeightUnit::nanoseconds;
  const std::uint64_t whole = summary.samples;
  Findings findings{sentence(describe_total(event, summary, sites))};
  add_deadlocks(findings, report, event);
  for (const analysis::Site& site : first_of(sites.sites, analysis::shown_findings)) {
    const std::string share = percent(site.weight, whole);
    const std::string weight = describe_weight(site.weight, event.unit);
    const std::string count = counted(rounded(site.count), is_lock ? "wait" : "object");
    const bool has_frames = report.profile.stacks[raw(site.where.stack)].parent != StackId{};
    const std::string title = site.type + (has_frames ? " in " : ", by the JVM");
    findings.add(report,
                 {.title = title,
                  .frame = has_frames ? std::optional(site.where.blamed) : std::nullopt,
                  .figures = {share, weight, count, counted(site.samples, "sample")},
                  .sides = {{"the heaviest stack", site.where}}},
                 {share, (is_lock ? "of the waiting is for " : "of the bytes are ") + title,
                  fmt::format(": about {} in {}.", weight, count)});
  }
  Table types{is_lock ? "By class of lock" : "By type",
              {"Share", is_lock ? "Time" : "Bytes", is_lock ? "Waits" : "Objects", "Type"},
              3};
  for (const analysis::TypeTotal& type : first_of(sites.types, table_rows)) {
    types.rows.push_back({percent(type.weight, whole), describe_weight(type.weight, event.unit),
                          grouped(rounded(type.count)), type.type});
  }
  findings.tables.push_back(types);
  return findings;
}

std::vector<Side> sides_of(const Report& report, const analysis::Wait& wait) {
  const auto& threads = report.profile.threads;
  const std::string others = wait.threads > 1 ? " and " + grouped(wait.threads - 1) + " more" : "";
  std::vector<Side> sides{
      {"[" + threads[raw(wait.thread)].name + "]" + others + " at", wait.where}};
  for (const analysis::Holder& holder : first_of(wait.holders, shown_holders)) {
    const auto doing =
        holder.reason ? analysis::reason_names[raw(*holder.reason)].title : "running";
    sides.push_back(
        {fmt::format("{} held by [{}]{} ({}) at", percent(holder.weight, wait.held),
                     threads[raw(holder.thread)].name,
                     holder.threads > 1 ? " and " + grouped(holder.threads - 1) + " more" : "",
                     doing),
         holder.where});
  }
  return sides;
}

Findings of_waits(const Report& report, const Event& wall, const analysis::Waits& waits) {
  const std::string words = describe_waits(report, wall, waits);
  Findings findings{words.substr(0, words.find('\n'))};
  if (const std::string throttling = describe_throttling(report); !throttling.empty())
    findings.lead += " " + throttling;
  add_deadlocks(findings, report, wall);
  for (const analysis::Wait& wait : first_of(waits.findings, analysis::shown_findings)) {
    const std::string_view reason = analysis::reason_names[raw(wait.reason)].title;
    const std::string share = percent(wait.weight, waits.waiting);
    const std::string time =
        describe_weight(wait.weight * wall.interval.count(), WeightUnit::nanoseconds);
    findings.add(report,
                 {.title = fmt::format("{} in ", reason),
                  .frame = wait.where.blamed,
                  .figures = {share + " of the waiting", time, counted(wait.threads, "thread")},
                  .sides = sides_of(report, wait)},
                 {share, "of the waiting is in ", fmt::format(". The reason: {}.", reason)});
  }
  // A large share of hardly any waiting is no news.
  if (10 * waits.waiting < waits.running && deadlocks_in(report, wall).empty())
    findings.headlines.clear();
  Table reasons{"Reasons for waiting", {"Share", "Reason"}, 1};
  std::multimap<std::uint64_t, std::string_view, std::greater<>> ranked;
  for (std::size_t i = 0; i < analysis::reason_count; ++i) {
    if (waits.reasons[i] > 0) ranked.emplace(waits.reasons[i], analysis::reason_names[i].title);
  }
  for (const auto& [weight, title] : ranked) {
    reasons.rows.push_back({percent(weight, waits.waiting), std::string(title)});
  }
  findings.tables.push_back(reasons);
  return findings;
}

}  // namespace

Findings findings_of(const Report& report, std::size_t index) {
  const Event& event = report.profile.events[index];
  Findings findings;
  if (const auto& waste = report.wastes[index]) {
    findings = of_waste(report, event, *waste);
  } else if (const auto& objects = report.objects[index]) {
    findings = of_objects(report, event, *objects);
  } else if (const auto& sites = report.sites[index]) {
    findings = of_sites(report, event, report.summaries[index], *sites);
  } else if (const auto& waits = report.waits[index]) {
    findings = of_waits(report, event, *waits);
  }
  std::erase_if(findings.tables, [](const Table& table) { return table.rows.empty(); });
  return findings;
}

}  // namespace jitsight::exports::html
