#include "analysis/traces/trace_breakdown.h"

#include <cmath>

#include "analysis/findings/breakdowns.h"

namespace jitsight::analysis {
namespace {

// The library call that the line makes. A helper of the user's own says more with its caller.
std::string describe_context(const Report& report, const Trace& trace, const BlamedStack& where) {
  const profile::Profile& profile = report.profile;
  const auto method_at = [&](FrameIndex index) -> const profile::Method& {
    return profile.method_of(profile.frames[raw(index)]);
  };
  if (const auto call = library_call_of(profile, where))
    return "→ " + short_name(method_at(*call).name);
  const std::vector<FrameIndex> frames = frames_of_stack(profile, where.stack);
  const auto at = std::find(frames.rbegin(), frames.rend(), where.blamed);
  const bool has_caller = frames.rend() - at > 1 && method_at(at[1]).is_own &&
                          method_at(*at).name != profile.traced[trace.method].name;
  return has_caller ? "from " + report.describe_line(at[1]) : "";
}

Finding finding_of(const Report& report, const Trace& trace, const Cause& cause) {
  Finding finding{.evidence = {{"share", cause.share},
                               {"reason", std::string(key_of(cause.reason))},
                               {"at", BlamedFrameOf{cause.where}},
                               {"seconds", cause.seconds},
                               {"samples", cause.samples},
                               {"stack", FramesOf{cause.where}}},
                  .is_shown = true,
                  .title = std::string(title_of(cause.reason)),
                  .at = cause.where.blamed,
                  .figures = {{rough_percent(cause.share), "of the excess"},
                              {describe_length(cause.seconds), "for each slow call"}},
                  .basis = counted(cause.samples, "sample"),
                  .stacks = {{describe_context(report, trace, cause.where), cause.where}}};
  if (const auto& holder = cause.holder) {
    const std::string& thread = report.profile.threads[raw(holder->thread)].name;
    finding.evidence.push_back({"holder", Evidence{{"share", share(holder->weight, cause.held)},
                                                   {"doing", std::string(key_of(holder->reason))},
                                                   {"thread", thread},
                                                   {"frame", BlamedFrameOf{holder->where}}}});
    finding.stacks.push_back(
        {fmt::format("{} held by [{}]{}, {}", percent(holder->weight, cause.held), thread,
                     holder->threads > 1 ? " and others" : "", describe_doing(holder->reason)),
         holder->where});
  }
  return finding;
}

std::string describe_slow_calls(const Report& report, const Trace& trace) {
  if (trace.slow.calls < 0.5) return "No call is over " + describe_length(trace.slow_from) + ".";
  const std::string lead = fmt::format(
      "The {} from {} up took {} more than the median on average",
      counted(std::llround(trace.slow.calls), "call"), describe_length(trace.slow_from),
      describe_length(std::max(trace.slow.mean_seconds - to_seconds(trace.median), 0.0)));
  if (std::ranges::count(report.profile.events, SampleKind::wall_time, &profile::Event::kind) == 0)
    return lead + ". The event wall would tell why.";
  if (trace.slow_samples < least_slow_samples)
    return fmt::format(
        "{}. They have {}, too few to tell why: record for longer, or with -e wall@1ms.", lead,
        counted(trace.slow_samples, "sample"));
  const std::string samples = counted(trace.slow_samples, "sample");
  return trace.causes.empty()
             ? fmt::format("{}. Their {} show no clear difference from the typical calls.", lead,
                           samples)
             : fmt::format("{}. Their {} show where.", lead, samples);
}

}  // namespace

const std::string& name_of(const Report& report, const Trace& trace) {
  const profile::Traced& traced = report.profile.traced[trace.method];
  const auto is_namesake = [&](const Trace& other) {
    return report.profile.traced[other.method].name == traced.name;
  };
  return report.request.naming.signatures || std::ranges::count_if(report.traces, is_namesake) > 1
             ? traced.signature
             : traced.name;
}

Breakdown trace_breakdown(const Report& report, const Trace& trace) {
  const Latencies& latencies = trace.latencies;
  Breakdown breakdown{.group_key = "slow",
                      .list_key = "causes",
                      .summary = {{"over_seconds", to_seconds(trace.slow_from)},
                                  {"calls", std::uint64_t(std::llround(trace.slow.calls))},
                                  {"mean_seconds", trace.slow.mean_seconds},
                                  {"samples", trace.slow_samples}},
                      .answer = counted(latencies.started, "call")};
  if (latencies.ended == 0) {
    breakdown.answer += ", of which none has ended";
    return breakdown;
  }
  const bool is_sampled = latencies.timed < latencies.started;
  breakdown.answer += fmt::format(", p50 {}, p99 {}, max {}{}", describe_length(trace.median),
                                  describe_length(trace.p99), is_sampled ? "at least " : "",
                                  describe_length(latencies.longest));
  if (is_sampled) {
    breakdown.notes.push_back(fmt::format(
        "It is called too often to time every call, so the lengths are from a sample of {}.",
        grouped(latencies.timed)));
  }
  breakdown.notes.push_back(describe_slow_calls(report, trace));
  breakdown.rows_have_source = true;
  breakdown.columns = {"share", "excess", "reason", "your nearest line"};
  for (const Cause& cause : trace.causes)
    breakdown.list.push_back(finding_of(report, trace, cause));
  return breakdown;
}

}  // namespace jitsight::analysis
