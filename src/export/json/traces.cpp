#include <nlohmann/json.hpp>

#include "analysis/findings/breakdowns.h"
#include "export/json/parts.h"

namespace jitsight::exports {

void add_traces(Json& root, const analysis::Report& report) {
  Json& traces = root["traces"] = Json::array();
  for (std::size_t i = 0; i < report.traces.size() && i != report.request.top; ++i) {
    const analysis::Trace& trace = report.traces[i];
    const profile::Traced& traced = report.profile.traced[trace.method];
    const auto seconds = [&](Nanos length) {
      return trace.latencies.ended > 0 ? Json(to_seconds(length)) : Json();
    };
    traces.push_back({{"method", report.request.naming.signatures ? traced.signature : traced.name},
                      {"signature", traced.signature},
                      {"calls", trace.latencies.started},
                      {"timed_calls", trace.latencies.timed},
                      {"p50_seconds", seconds(trace.median)},
                      {"p99_seconds", seconds(trace.p99)},
                      {"max_seconds", seconds(trace.latencies.longest)}});
    add_breakdown(traces.back(), report, report.trace_breakdowns[i]);
  }
  if (const auto safepoints = analysis::safepoint_breakdown(report))
    add_breakdown(root, report, *safepoints);
}

}  // namespace jitsight::exports
