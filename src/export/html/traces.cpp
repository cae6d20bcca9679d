#include "export/html/traces.h"

#include "analysis/findings/breakdowns.h"
#include "analysis/traces/trace_breakdown.h"
#include "export/html/data.h"
#include "export/html/findings.h"

namespace jitsight::exports::html {
namespace {

using analysis::Report;

constexpr std::size_t most_traces = 100;

std::string number(Nanos time) { return std::to_string(time.count()); }

// The id of the request, if the call has one.
std::string id_of(const profile::Profile& profile, profile::SpanId call) {
  for (profile::SpanId id = call; id != profile::SpanId{}; id = profile.spans[raw(id)].parent) {
    const profile::Span& span = profile.spans[raw(id)];
    if (!span.call_of || span.name != profile.traced[*span.call_of].name) return span.name;
  }
  return "";
}

std::string json_of(const Report& report, const analysis::SlowCall& call) {
  const profile::Span& span = report.profile.spans[raw(call.span)];
  const auto stretch_of = [&](const analysis::Stretch& stretch) {
    return list({number(stretch.end), number(stretch.length), text(key_of(stretch.reason)),
                 text(title_of(stretch.reason)),
                 std::to_string(report.labels.of_frame[raw(stretch.where.blamed)])});
  };
  return object({{"start", fmt::format("{}", to_seconds(report.profile.sources[span.source].start) +
                                                 to_seconds(span.start))},
                 {"length", number(span.length)},
                 {"open", fmt::format("{}", span.is_open)},
                 {"thread", text(report.profile.threads[raw(call.thread)].name)},
                 {"id", text(id_of(report.profile, call.span))},
                 {"stretches", list(call.stretches, stretch_of)}});
}

std::string json_of(const Report& report, const analysis::Trace& trace) {
  const auto bucket_of = [](const auto& entry) {
    return list({number(recording::buckets::start_of(entry.first)),
                 number(recording::buckets::start_of(entry.first + 1)),
                 std::to_string(entry.second)});
  };
  const analysis::Breakdown& breakdown = report.trace_breakdowns[&trace - report.traces.data()];
  return "{" + breakdowns_of(report, {&breakdown, 1}) + "," +
         members({{"name", text(name_of(report, trace))},
                  {"median", number(trace.median)},
                  {"slowFrom", number(trace.slow_from)},
                  {"buckets", list(trace.latencies.buckets, bucket_of)},
                  {"slowest",
                   list(trace.slowest, [&](const auto& call) { return json_of(report, call); })}}) +
         "}";
}

}  // namespace

Calls::Calls(const Report& report) : report_(report), traces_(report.profile.traced.size()) {
  for (std::uint32_t i = 0; i < std::min(report.traces.size(), most_traces); ++i)
    traces_[report.traces[i].method] = i;
  std::uint32_t count = 0;
  for (const profile::Span& span : report.profile.spans)
    numbers_.push_back(span.call_of && traces_[*span.call_of] ? ++count : 0);
}

std::uint32_t Calls::around(profile::SpanId span) const {
  while (span != profile::SpanId{} && numbers_[raw(span)] == 0)
    span = report_.profile.spans[raw(span)].parent;
  return numbers_[raw(span)];
}

void Calls::write(Output& out) const {
  const auto traces = std::span(report_.traces).first(std::min(report_.traces.size(), most_traces));
  const auto safepoints = analysis::safepoint_breakdown(report_);
  out.write(
      "," +
      members({{"traces", list(traces, [&](const auto& trace) { return json_of(report_, trace); })},
               {"safepoints", safepoints ? html::json_of(safepoints->tables.front()) : "null"}}));
  Packed packed("calls", out);
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    if (numbers_[i] == 0) continue;
    const profile::Span& span = report_.profile.spans[i];
    packed.add(*traces_[*span.call_of]);
    packed.add(std::max(span.length, Nanos{}).count());
    packed.add(around(span.parent));
  }
  packed.finish();
}

}  // namespace jitsight::exports::html
