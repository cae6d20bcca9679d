#include "profile/spans.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "profile/names.h"
#include "profile/pattern.h"

namespace jitsight::profile {
namespace {

// Damage may leave a chain of parents that is too long, or never ends.
void cut_long_chains(std::vector<Span>& spans) {
  for (Span& span : spans) {
    SpanId outer = span.parent;
    for (std::size_t depth = 1; depth < max_span_depth && outer != SpanId{}; ++depth) {
      outer = spans[raw(outer)].parent;
    }
    if (outer != SpanId{}) span.parent = {};
  }
}

template <typename NewId>
void renumber_spans(Profile& profile, NewId new_id) {
  for (Span& span : profile.spans) span.parent = new_id(span.parent);
  for (Event& event : profile.events) {
    for (Sample& sample : event.samples) sample.span = new_id(sample.span);
    for (Hold& hold : event.holds) hold.span = new_id(hold.span);
  }
}

bool has_length_within(const Span& span, const SpanFilter& filter) {
  return (!filter.over || span.length > *filter.over) &&
         (!filter.under || (!span.is_open && span.length < *filter.under));
}

// Returns the index of each in the profile.
std::map<TracedId, std::uint32_t> add_traced(recording::Contents& contents, Profile& profile) {
  std::map<TracedId, std::uint32_t> indices;
  for (const auto& [id, holder, name, descriptor] : contents.traced_methods) {
    if (id == TracedId{} || !indices.try_emplace(id, profile.traced.size()).second) continue;
    Method named = java_method(
        {.holder = holder, .name = name, .descriptor = descriptor, .source_file = "", .lines = {}});
    profile.traced.push_back({std::move(named.name), std::move(named.signature)});
  }
  for (recording::Calls& calls : contents.calls) {
    if (const auto found = indices.find(calls.method); found != indices.end())
      profile.traced[found->second].calls.push_back(std::move(calls));
  }
  return indices;
}

// Returns the index in `all` of each traced method of `more`.
std::vector<std::uint32_t> move_traced(Profile& more, Profile& all) {
  std::map<std::string, std::uint32_t> known;
  for (std::size_t i = 0; i < all.traced.size(); ++i) known[all.traced[i].signature] = i;
  std::vector<std::uint32_t> indices;
  for (Traced& traced : more.traced) {
    const auto [entry, is_new] = known.try_emplace(traced.signature, all.traced.size());
    if (is_new) all.traced.push_back({traced.name, traced.signature});
    std::ranges::move(traced.calls, std::back_inserter(all.traced[entry->second].calls));
    indices.push_back(entry->second);
  }
  return indices;
}

}  // namespace

SpanLoader::SpanLoader(recording::Contents& contents, Profile& profile) : spans_(profile.spans) {
  const auto traced = add_traced(contents, profile);
  for (const recording::Span& span : contents.spans) {
    if (span.id == SpanId{}) continue;
    const auto [id, is_new] = ids_.try_emplace(span.id, SpanId(spans_.size()));
    if (is_new) spans_.emplace_back();
    Span& loaded = spans_[raw(id->second)] = {clean_text(span.name), span.parent,  span.start,
                                              span.length,           span.is_open, span.clock};
    loaded.is_context = span.is_context;
    const auto method = traced.find(span.method);
    if (method == traced.end()) continue;
    loaded.call_of = method->second;
    if (loaded.name.empty()) loaded.name = profile.traced[method->second].name;
  }
  for (Span& span : spans_) span.parent = find(span.parent);
  cut_long_chains(spans_);
}

SpanId SpanLoader::find(SpanId recorded) const {
  if (recorded == SpanId{}) return {};
  const auto found = ids_.find(recorded);
  return found == ids_.end() ? SpanId{} : found->second;
}

void SpanLoader::add(Sample sample, Event& event) {
  sample.span = find(sample.span);
  for (SpanId id = sample.span; id != SpanId{}; id = spans_[raw(id)].parent) {
    Span& span = spans_[raw(id)];
    if (!sample.state.still_asleep) {
      // The file of a JVM that was killed has no later word on its open spans.
      if (span.is_open) span.length = std::max(span.length, sample.time - span.start);
      continue;
    }
    // Only another thread can have closed the span of one that has not run.
    const Nanos end = span.start + span.length;
    if (span.is_open || sample.time <= end || event.interval == Nanos{}) break;
    const std::uint64_t late = (sample.time - end - Nanos(1)) / event.interval + 1;
    if (late < sample.weight) {
      Sample early = sample;
      early.weight -= late;
      early.time = std::max(end, Nanos{});
      event.samples.push_back(early);
      sample.weight = late;
    }
    sample.span = span.parent;
  }
  event.samples.push_back(sample);
}

void move_spans(Profile& more, Profile& all) {
  const std::vector<std::uint32_t> traced = move_traced(more, all);
  if (more.spans.size() == 1) return;
  const std::size_t shift = all.spans.size() - 1;
  renumber_spans(more, [&](SpanId id) { return id == SpanId{} ? id : SpanId(raw(id) + shift); });
  for (Span& span : std::span(more.spans).subspan(1)) {
    span.source += all.sources.size();
    if (span.call_of) span.call_of = traced[*span.call_of];
    all.spans.push_back(std::move(span));
  }
}

void join_spans(Profile& profile) {
  if (profile.sources.size() == 1 || profile.spans.size() == 1) return;
  std::map<std::tuple<Nanos, std::int32_t, std::string_view>, SpanId> firsts;
  std::vector<SpanId> joined(profile.spans.size());
  for (std::size_t i = 1; i < joined.size(); ++i) {
    const Span& span = profile.spans[i];
    const std::int32_t pid = profile.sources[span.source].process.pid;
    joined[i] = firsts.try_emplace({span.clock, pid, span.name}, SpanId(i)).first->second;
    Span& first = profile.spans[raw(joined[i])];
    first.length = std::max(first.length, span.length);
    first.is_open &= span.is_open;
  }
  renumber_spans(profile, [&](SpanId id) { return joined[raw(id)]; });
  cut_long_chains(profile.spans);
}

std::vector<bool> matching_spans(const Profile& profile, const SpanFilter& filter) {
  std::vector<bool> matches = filter.names.empty() ? std::vector(profile.spans.size(), true)
                                                   : matching_span_names(profile, filter.names);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    matches[i] = i > 0 && matches[i] && has_length_within(profile.spans[i], filter);
  }
  return matches;
}

void keep_events_with_spans(Profile& profile) {
  std::string dropped;
  std::erase_if(profile.events, [&](const Event& event) {
    const bool lacks_spans = event.has_accesses();
    if (lacks_spans) dropped += (dropped.empty() ? "" : ", ") + event.name;
    return lacks_spans;
  });
  const std::string cause = "accesses are recorded without spans, so " + dropped;
  if (profile.events.empty() && !dropped.empty()) {
    throw Error(cause + " cannot be selected by span. Select by --thread or --include.");
  }
  if (profile.spans.size() == 1) {
    throw Error(
        "no sample of the recording is in a span. Spans come from 'record --trace', or from "
        "Jitsight.span in jitsight.jar. Short ones need a short interval, such as '-i 1ms'.");
  }
  if (!dropped.empty()) {
    profile.warnings.push_back({"events-without-spans", "Sampled " + cause + " is left out."});
  }
}

void keep_spans(Profile& profile, const SpanFilter& filter) {
  const std::vector<bool> matches = matching_spans(profile, filter);
  std::vector<bool> inside(matches.size());
  for (std::size_t i = 1; i < inside.size(); ++i) {
    for (auto id = SpanId(i); id != SpanId{} && !inside[i]; id = profile.spans[raw(id)].parent) {
      inside[i] = matches[raw(id)];
    }
  }
  const auto is_outside = [&](const auto& row) { return !inside[raw(row.span)]; };
  for (Event& event : profile.events) {
    std::erase_if(event.samples, is_outside);
    std::erase_if(event.holds, is_outside);
  }
}

}  // namespace jitsight::profile
