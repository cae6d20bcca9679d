#include "export/text/traces.h"

#include "analysis/findings/breakdowns.h"
#include "analysis/traces/trace_breakdown.h"
#include "export/text/findings.h"

namespace jitsight::exports {

using analysis::Report;
using analysis::Trace;

std::string describe_traces(const Report& report, std::size_t whole) {
  constexpr std::size_t usual_causes = 4;
  if (!report.request.filter.spans.names.empty()) return "";
  std::string text;
  std::size_t shown = 0;
  for (std::size_t i = 0; i < report.traces.size(); ++i) {
    if ((report.traces[i].is_delegate && !report.request.full) || shown / 2 >= whole) continue;
    analysis::Breakdown breakdown = report.trace_breakdowns[i];
    breakdown.heading = name_of(report, report.traces[i]) + ": " + breakdown.answer;
    text += shown < whole ? describe_breakdown(report, breakdown,
                                               report.request.full ? SIZE_MAX : usual_causes, false)
                          : (shown == whole ? "\n" : "") + breakdown.heading + "\n";
    ++shown;
  }
  if (shown < report.traces.size())
    text += "... and " + counted(report.traces.size() - shown, "more traced method") + "\n";
  if (report.traces.empty() && !report.profile.traced.empty() && report.request.wants_findings)
    text = "\nNo traced method was called.\n";
  return text;
}

std::string describe_safepoints(const Report& report, std::size_t rows) {
  const auto has_safepoint = [](const Trace& trace) {
    return std::ranges::count(trace.causes, analysis::Reason::safepoint, &analysis::Cause::reason) >
           0;
  };
  const bool matters =
      report.request.full || std::ranges::any_of(report.traces, has_safepoint) ||
      std::ranges::count(report.findings, "slow-safepoint", &analysis::Finding::rule) > 0;
  const auto breakdown = matters ? analysis::safepoint_breakdown(report) : std::nullopt;
  return breakdown ? describe_breakdown(report, *breakdown, rows, false) : "";
}

}  // namespace jitsight::exports
