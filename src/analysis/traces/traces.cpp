// The lengths of calls are measured, and how they divide is sampled. So a slow call's time in a
// cause is its mean length times that cause's share of the slow calls' samples, and likewise for a
// typical one.
#include "analysis/traces/traces.h"

#include <algorithm>
#include <cmath>

#include "analysis/core/summary.h"

namespace jitsight::analysis {
namespace {

using profile::Sample;
using profile::SpanId;

constexpr std::size_t listed_calls = 10, most_stretches = 200;

// Calls `use(id, span)` for each traced call that a sample is in.
template <typename Use>
void for_each_call(const profile::Profile& profile, SpanId innermost, Use use) {
  for (SpanId id = innermost; id != SpanId{}; id = profile.spans[raw(id)].parent) {
    if (const profile::Span& span = profile.spans[raw(id)]; span.call_of) use(id, span);
  }
}

bool has_no_line(std::optional<Reason> reason) {
  return reason == Reason::gc || reason == Reason::safepoint || reason == Reason::run_queue;
}

// The samples of one method's slow calls, or of its typical ones.
struct Side {
  void add(std::optional<Reason> reason, Sample sample) {
    // A sample of virtual threads is one look, whatever it stands for.
    sample.count = sample.state.unmounted
                       ? 1
                       : std::uint32_t(std::min<std::uint64_t>(sample.weight, UINT32_MAX));
    lines.add(number_of(reason), sample);
    weight += sample.weight;
    samples += sample.count;
  }

  // Of a share of the samples. It is not 0 where none or all of them are alike.
  double variance_of(double part) const {
    const auto count = double(samples);
    const double smoothed = (part * count + 0.5) / (count + 1);
    return smoothed * (1 - smoothed) / (count + 1);
  }

  LineGroups lines;
  std::uint64_t weight = 0, samples = 0;
};

class Comparison {
 public:
  Comparison(const profile::Profile& profile, Trace& trace, const LineGroups& empty)
      : profile_(profile),
        trace_(trace),
        empty_(empty),
        slow_{empty},
        typical_{empty},
        typical_from_(
            recording::buckets::start_of(recording::buckets::of(trace.latencies.percentile(0.25)))),
        typical_to_(recording::buckets::start_of(
            recording::buckets::of(trace.latencies.percentile(0.75)) + 1)) {}

  void add(SpanId id, const Sample& sample, std::optional<Reason> reason) {
    const profile::Span& call = profile_.spans[raw(id)];
    if (call.length >= trace_.slow_from) {
      slow_.add(reason, sample);
    } else if (!call.is_open && call.length >= typical_from_ && call.length < typical_to_) {
      typical_.add(reason, sample);
    }
    sampled_[id].push_back(&sample);
  }

  void add(const profile::Span& call, const profile::Hold& hold) {
    if (call.length >= trace_.slow_from)
      holds_[empty_.key_of(raw(reason_of(hold)), hold.stack)].push_back(&hold);
  }

  void finish(const profile::Event& wall, const WaitReasons& reasons, const Blame& blame) {
    trace_.slow_samples = slow_.samples;
    if (slow_.samples >= least_slow_samples) find_causes(reasons);
    list_slowest(wall, reasons, blame);
  }

 private:
  struct Folded {
    Cause cause{};
    LineGroups::Key key{};
    double slow_part = 0, typical_part = 0, most_excess = -HUGE_VAL;
  };
  using FoldKey = std::tuple<std::uint32_t, std::uint32_t, std::string_view>;

  FoldKey fold_key(const LineGroups::Group& line) const {
    const auto reason = reason_numbered(line.key.first);
    if (!reason)
      return {line.key.first, 0,
              profile_.method_of(profile_.frames[raw(line.where.blamed)]).signature};
    return {line.key.first, has_no_line(reason) ? 0 : line.key.second, ""};
  }

  void find_causes(const WaitReasons& reasons) {
    constexpr double least_share = 0.02;
    const double slow = trace_.slow.mean_seconds, typical = to_seconds(trace_.median);
    std::map<FoldKey, Folded> folds;
    std::map<LineGroups::Key, double> typical_parts;
    for (const LineGroups::Group& line : typical_.lines.ranked())
      folds[fold_key(line)].typical_part += typical_parts[line.key] =
          share(line.weight, typical_.weight);
    for (const LineGroups::Group& line : slow_.lines.ranked()) {
      Folded& fold = folds[fold_key(line)];
      const double part = share(line.weight, slow_.weight),
                   excess = part * slow - typical_parts[line.key] * typical;
      fold.slow_part += part;
      fold.cause.samples += line.count;
      if (excess <= fold.most_excess) continue;
      fold.most_excess = excess;
      fold.key = line.key;
      fold.cause.where = line.where;
    }

    double all = 0;
    for (auto& [key, fold] : folds)
      all += fold.cause.seconds =
          std::max(fold.slow_part * slow - fold.typical_part * typical, 0.0);
    for (auto& [key, fold] : folds) {
      Cause& cause = fold.cause;
      const double noise = std::sqrt(slow * slow * slow_.variance_of(fold.slow_part) +
                                     typical * typical * typical_.variance_of(fold.typical_part));
      if (cause.seconds <= 2 * noise || cause.seconds < least_share * all) continue;
      cause.share = cause.seconds / all;
      cause.reason = reason_numbered(fold.key.first);
      for (const profile::Hold* hold : holds_[fold.key]) cause.held += hold->weight;
      if (const auto holders = rank_holders(profile_, reasons, empty_, holds_[fold.key]);
          !holders.empty())
        cause.holder = holders.front();
      trace_.causes.push_back(cause);
    }
    std::ranges::stable_sort(trace_.causes, std::greater(), &Cause::share);
  }

  void list_slowest(const profile::Event& wall, const WaitReasons& reasons, const Blame& blame) {
    for (const auto& [id, samples] : sampled_)
      trace_.slowest.push_back({id, samples.front()->thread});
    std::ranges::stable_sort(trace_.slowest, std::greater(), [&](const SlowCall& call) {
      return profile_.spans[raw(call.span)].length;
    });
    trace_.slowest.resize(std::min(trace_.slowest.size(), listed_calls));
    for (SlowCall& call : trace_.slowest) {
      const profile::Span& span = profile_.spans[raw(call.span)];
      auto& samples = sampled_[call.span];
      std::ranges::stable_sort(samples, {}, &Sample::time);
      for (const Sample* sample : samples) {
        const Nanos end(std::int64_t(std::clamp(
            1e9 * (to_seconds(sample->time) - to_seconds(profile_.sources[span.source].start) -
                   to_seconds(span.start)),
            0.0, double(span.length.count()))));
        const double ticks = sample->state.unmounted ? 1 : double(sample->weight);
        const Nanos length(std::int64_t(
            std::min(ticks * double(wall.interval.count()), double(span.length.count()))));
        add_stretch(call.stretches,
                    {end, length, reasons.reason_of(*sample), blame.of(sample->stack)},
                    span.length);
      }
    }
  }

  void add_stretch(std::vector<Stretch>& stretches, const Stretch& next, Nanos most) const {
    const auto key_of = [&](const Stretch& one) {
      return empty_.key_of(number_of(one.reason), one.where.stack);
    };
    if (!stretches.empty() && key_of(stretches.back()) == key_of(next)) {
      Stretch& last = stretches.back();
      last.length = std::min(last.length + std::max(next.length, next.end - last.end), most);
      last.end = next.end;
    } else if (stretches.size() < most_stretches) {
      stretches.push_back(next);
    }
  }

  const profile::Profile& profile_;
  Trace& trace_;
  const LineGroups& empty_;
  Side slow_, typical_;
  const Nanos typical_from_, typical_to_;
  std::map<LineGroups::Key, std::vector<const profile::Hold*>> holds_;
  std::map<SpanId, std::vector<const Sample*>> sampled_;
};

void add_causes(const profile::Profile& profile, const profile::Event& wall,
                std::vector<Trace>& traces) {
  const WaitReasons reasons(profile);
  const Blame blame(profile);
  SourcePaths paths(profile);
  const LineGroups empty(blame, paths);
  std::map<std::uint32_t, Comparison> comparisons;
  for (Trace& trace : traces) comparisons.try_emplace(trace.method, profile, trace, empty);
  const auto with_comparison = [&](SpanId innermost, auto use) {
    for_each_call(profile, innermost, [&](SpanId id, const profile::Span& call) {
      if (const auto found = comparisons.find(*call.call_of); found != comparisons.end())
        use(found->second, id);
    });
  };
  for (const Sample& sample : wall.samples)
    with_comparison(sample.span, [&](Comparison& one, SpanId id) {
      one.add(id, sample, reasons.reason_of(sample));
    });
  for (const profile::Hold& hold : wall.holds)
    with_comparison(hold.span,
                    [&](Comparison& one, SpanId id) { one.add(profile.spans[raw(id)], hold); });
  for (auto& [method, comparison] : comparisons) comparison.finish(wall, reasons, blame);
}

// A pool's proxy and a driver's statement have the same calls, and one of them says it all.
bool is_under_namesake(const profile::Profile& profile, const profile::Span& call) {
  const auto method_of = [&](const profile::Span& span) {
    const std::string_view name = profile.traced[*span.call_of].name;
    return name.substr(name.rfind('.') + 1);
  };
  bool found = false;
  for_each_call(profile, call.parent, [&](SpanId, const profile::Span& outer) {
    found |= method_of(outer) == method_of(call) && call.length > outer.length / 2;
  });
  return found;
}

}  // namespace

std::vector<Trace> find_traces(const profile::Profile& profile, std::optional<Nanos> slow_over) {
  std::vector<std::vector<Nanos>> lengths(profile.traced.size());
  std::vector<std::size_t> delegated(lengths.size());
  for (const profile::Span& span : profile.spans) {
    if (!span.call_of || span.is_open) continue;
    lengths[*span.call_of].push_back(span.length);
    delegated[*span.call_of] += is_under_namesake(profile, span);
  }

  std::vector<Trace> traces;
  for (std::uint32_t i = 0; i < lengths.size(); ++i) {
    const bool is_delegate = 10 * delegated[i] > 9 * lengths[i].size();
    Trace trace{i, Latencies(profile.traced[i], std::move(lengths[i]))};
    if (trace.latencies.started == 0) continue;
    trace.median = trace.latencies.percentile(0.5);
    trace.p99 = trace.latencies.percentile(0.99);
    trace.slow_from = slow_over ? *slow_over + Nanos(1) : trace.p99;
    trace.slow = trace.latencies.from(trace.slow_from);
    trace.is_delegate = is_delegate;
    traces.push_back(std::move(trace));
  }
  const auto wall = std::ranges::find(profile.events, SampleKind::wall_time, &profile::Event::kind);
  if (!traces.empty() && wall != profile.events.end()) add_causes(profile, *wall, traces);
  std::ranges::stable_sort(traces, std::greater(), &Trace::excess_seconds);
  return traces;
}

}  // namespace jitsight::analysis
