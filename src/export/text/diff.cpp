#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "export/diff_formats.h"
#include "export/text/findings.h"
#include "export/text/overview.h"

namespace jitsight::exports {
namespace {

using analysis::Change;
using analysis::Diff;
using analysis::EventDiff;
using analysis::MethodChange;

constexpr std::size_t significant_rows = 20, least_rows = 5;

// The methods that grew, and the rest.
std::pair<std::span<const MethodChange>, std::span<const MethodChange>> split_by_direction(
    const Diff& diff, const EventDiff& event) {
  const auto rest = std::ranges::partition_point(event.methods, [&](const MethodChange& method) {
    return method.leading(diff.before.request.sort).size() > 0;
  });
  return {{event.methods.begin(), rest}, {rest, event.methods.end()}};
}

std::size_t count_significant(std::span<const MethodChange> methods) {
  return std::ranges::count_if(methods, &MethodChange::is_significant);
}

std::string columns_of(const Change& change) {
  return fmt::format("{:>7.1f}%{:>7.1f}%{:>8}{:<1}{:>6.1f}", 100 * change.before,
                     100 * change.after, points(change.size()), change.is_significant() ? "*" : "",
                     100 * change.noise);
}

void write_table(const Diff& diff, std::string_view verb, const EventDiff& event,
                 std::span<const MethodChange> methods, Output& out) {
  const analysis::Request& request = diff.before.request;
  const std::size_t significant = count_significant(methods);
  std::size_t rows =
      std::min(methods.size(), std::clamp(significant, least_rows, significant_rows));
  while (rows > 0 && points(methods[rows - 1].leading(request.sort).size()) == "0.0") --rows;
  if (rows == 0) return;
  out.print("\n{} that {} ({})\n", request.callers ? "Callers" : "Methods", verb, event.name);
  out.print("  {:-^29}  {:-^29}\n", request.callers ? " direct " : " self ", " total ");
  out.print("{0}{0}  method\n", "  before   after  change  noise");
  for (const MethodChange& method : methods.first(rows)) {
    out.print("{}{}  {}{}\n", columns_of(method.self), columns_of(method.total), method.method,
              method.is_significant() ? "" : "  (within noise)");
  }
  if (significant > rows) out.print("{:64}... and {} more\n", "", grouped(significant - rows));
}

std::string describe_side(const analysis::Report& report, std::size_t index) {
  const profile::Event& event = report.profile.events[index];
  if (event.waste_kind()) return counted(event.verdicts.size(), "verdict");
  if (event.object_kind()) return counted(event.samples.size(), "sample");
  const analysis::Summary& summary = report.summaries[index];
  const std::string sampling = describe_sampling(event, summary);
  if (event.unit == WeightUnit::samples) return sampling;
  return "about " + describe_weight(summary.samples, event.unit) + ", from " + sampling;
}

void write_overview(const Diff& diff, const EventDiff& event, Output& out) {
  out.print("\n{}: {}\n", event.name, describe_outcome(diff, event));
  out.print("  before: {}\n", describe_side(diff.before, event.before.event));
  out.print("  after:  {}\n", describe_side(diff.after, event.after.event));
  if (event.total && !event.total->is_significant()) out.print("  {}\n", describe_total(event));
  if (event.warming_up)
    out.write("  The noise includes what warming up may explain, which can hide a real change.\n");
  if (const auto& wasted = event.wasted) {
    out.print("  wasted: {:.1f}% before and {:.1f}% after, {} the noise of {:.1f} points\n",
              100 * wasted->before, 100 * wasted->after,
              wasted->is_significant() ? "beyond" : "within", 100 * wasted->noise);
  }
}

}  // namespace

std::string points(double change) {
  return std::abs(change) < 0.0005 ? "0.0" : fmt::format("{:+.1f}", 100 * change);
}

std::string describe_total(const EventDiff& event) {
  if (!event.total) return "";
  const auto [before, after, noise] = *event.total;
  const auto amount = [&](double value) {
    return describe_weight(std::uint64_t(std::min(value, 1e19)), event.total_unit);
  };
  const char* const per_run = event.before.runs + event.after.runs > 2 ? " of a run" : "";
  if (!event.total->is_significant()) {
    return fmt::format("The total{} went from {} to {}, within the noise of {:.0f}%.", per_run,
                       amount(before), amount(after), 100 * noise);
  }
  std::string text = fmt::format("The total{} {} from {} to {}", per_run,
                                 after > before ? "grew" : "shrank", amount(before), amount(after));
  const auto [shorter, longer] = std::minmax(event.before.seconds, event.after.seconds);
  if (shorter > 0 && longer > 1.05 * shorter) {
    text += fmt::format(", in runs of {} and {}", rough_duration(event.before.seconds),
                        rough_duration(event.after.seconds));
  }
  return text + ".";
}

std::string describe_outcome(const Diff& diff, const EventDiff& event) {
  const std::string total =
      event.total && event.total->is_significant() ? describe_total(event) + " " : "";
  if (event.before.whole == 0 || event.after.whole == 0) {
    return total + "No shares can be compared, because one side has no samples.";
  }
  const auto [grew, shrank] = split_by_direction(diff, event);
  if (count_significant(event.methods) == 0) {
    if (event.has_too_few_samples()) return total + "There are too few samples to compare shares.";
    return total.empty() ? "Every method's change is within noise."
                         : total + "The methods kept their shares of it.";
  }
  return fmt::format("{} grew and {} shrank by more than noise.{}{}",
                     counted(count_significant(grew), "method"), grouped(count_significant(shrank)),
                     total.empty() ? "" : " ", trim(total));
}

std::vector<std::string> describe_changed_findings(const Diff& diff) {
  std::vector<std::string> lines;
  for (const auto* finding : diff.findings_that_came())
    lines.push_back("A finding came: " + summarize(diff.after, *finding));
  for (const auto* finding : diff.findings_that_went())
    lines.push_back("A finding went: " + summarize(diff.before, *finding));
  return lines;
}

void write_diff_text(const Diff& diff, Output& out) {
  const std::vector<std::string> before = describe_run(diff.before);
  const std::vector<std::string> after = describe_run(diff.after);
  for (const auto& line : before) out.print("{:8}{}\n", line == before[0] ? "before:" : "", line);
  for (const auto& line : after) out.print("{:8}{}\n", line == after[0] ? "after:" : "", line);
  const std::vector<std::string> findings = describe_changed_findings(diff);
  if (!findings.empty()) out.write("\n");
  for (const std::string& line : findings) out.write(wrapped(line, "", "  "));
  for (const EventDiff& event : diff.events) write_overview(diff, event, out);
  if (!diff.warnings.empty()) out.write("\n");
  for (const profile::Warning& warning : diff.warnings) {
    out.write(wrapped("warning (" + warning.code + "): " + warning.message, "", "  "));
  }
  for (const EventDiff& event : diff.events) {
    if (event.before.whole == 0 || event.after.whole == 0) continue;
    const auto [grew, shrank] = split_by_direction(diff, event);
    write_table(diff, "grew", event, grew, out);
    write_table(diff, "shrank", event, shrank, out);
  }
  out.write(
      "\nShares are of each side's own total, so one method's growth makes the others shrink.\n"
      "Change and noise are in percentage points, and * marks a change beyond its noise.\n");
}

}  // namespace jitsight::exports
