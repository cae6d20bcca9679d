#include "profile/merge.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "profile/spans.h"

namespace jitsight::profile {
namespace {

// The one count that is a fact about the machine, and no sum.
constexpr std::string_view node_count = "nodes";

template <typename Id>
Id shifted(Id id, std::size_t by) {
  return Id(raw(id) + by);
}

template <typename T>
void append(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

// Rounds the running sum and not each weight, so that the errors do not add up.
template <typename Row>
void scale_weights(std::vector<Row>& rows, double scale) {
  std::uint64_t before = 0, after = 0;
  for (Row& row : rows) {
    before += row.weight;
    row.weight = std::llround(double(before) * scale) - after;
    after += row.weight;
  }
}

// What one sample stands for: nanoseconds, or a perf event's counts. 0 if that is no constant.
std::uint64_t step_of(const Event& event) {
  if (event.unit != WeightUnit::samples) return 0;
  return event.period != 0 ? event.period : event.interval.count();
}

std::string describe_step(const Event& event, std::uint64_t step) {
  return event.period != 0 ? std::to_string(step) : format_duration(Nanos(step));
}

void rescale(Event& event, std::uint64_t step) {
  const double scale = double(step_of(event)) / double(step);
  check_total_weight(event, scale);
  scale_weights(event.samples, scale);
  scale_weights(event.verdicts, scale);
  scale_weights(event.holds, scale);
  scale_weights(event.accesses, scale);
  for (recording::Count& count : event.counts) {
    if (count.name == node_count) continue;
    count.value = std::llround(std::min(double(count.value) * scale, double(max_total_weight)));
  }
  event.lost = std::llround(double(event.lost) * scale);
  event.period != 0 ? void(event.period = step) : void(event.interval = Nanos(step));
}

// An interval of 0 is one that damage has left unknown.
void use_shortest_intervals(std::vector<Profile>& profiles) {
  std::map<std::string, std::uint64_t> shortest;
  for (const Profile& profile : profiles) {
    for (const Event& event : profile.events) {
      if (step_of(event) == 0) continue;
      std::uint64_t& step = shortest.try_emplace(event.name, step_of(event)).first->second;
      step = std::min(step, step_of(event));
    }
  }
  for (Profile& profile : profiles) {
    for (Event& event : profile.events) {
      const std::uint64_t step = shortest[event.name];
      if (step_of(event) <= step) continue;
      profile.warnings.push_back(
          {"rescaled", in_quotes(profile.sources.front().path) + " sampled " + event.name +
                           " every " + describe_step(event, step_of(event)) +
                           ". Its counts are rescaled to the " + describe_step(event, step) +
                           " of another file, so they are more than the samples that were taken."});
      rescale(event, step);
    }
  }
}

void delay(Profile& profile, Nanos by) {
  // A damaged file may hold any time.
  const auto later = [&](Nanos time) { return std::min(time, Nanos::max() / 2) + by; };
  const auto delay_rows = [&](auto& rows) {
    for (auto& row : rows) row.time = later(row.time);
  };
  for (Event& event : profile.events) {
    delay_rows(event.samples);
    delay_rows(event.holds);
    delay_rows(event.verdicts);
    delay_rows(event.accesses);
    delay_rows(event.allocations);
  }
  Source& source = profile.sources.front();
  for (recording::Pause& pause : source.pauses) pause.start = later(pause.start);
  for (recording::Safepoint& safepoint : source.safepoints)
    safepoint.start = later(safepoint.start);
  delay_rows(source.memory);
  for (Traced& traced : profile.traced) delay_rows(traced.calls);
  source.start = by;
}

// The files of one rotating recording follow each other. All others start at 0.
void lay_series_end_to_end(std::vector<Profile>& profiles) {
  constexpr Nanos longest_series = std::chrono::years(10);
  std::map<std::pair<Nanos, int>, std::multimap<Nanos, Profile*>> all_series;
  for (Profile& profile : profiles) {
    const recording::Process& process = profile.sources.front().process;
    if (process.series_started_at <= Nanos{} || process.started_at <= Nanos{}) continue;
    all_series[{process.series_started_at, process.pid}].emplace(process.started_at, &profile);
  }
  for (const auto& [key, files] : all_series) {
    for (const auto& [started_at, profile] : files) {
      delay(*profile, std::min(started_at - files.begin()->first, longest_series));
      // The last file has all the blocks that are still allocated.
      for (Event& event : profile->events) {
        if (event.kind == SampleKind::native_block && profile != files.rbegin()->second)
          event.samples.clear();
      }
    }
  }
}

void add_verdicts(Event& all, Event& more) {
  if (!all.weighting.empty() && !more.weighting.empty() && all.weighting != more.weighting) {
    throw Error("one recording weights " + all.name + " by " + all.weighting + " and another by " +
                more.weighting +
                ", so they cannot be merged. Record both with the same --sampler.");
  }
  if (all.weighting.empty()) all.weighting = more.weighting;
  append(all.verdicts, more.verdicts);
  append(all.accesses, more.accesses);
  append(all.allocations, more.allocations);
  for (const recording::Count& count : more.counts) {
    const auto same = std::ranges::find(all.counts, count.name, &recording::Count::name);
    if (same == all.counts.end()) {
      all.counts.push_back(count);
    } else if (count.name == node_count) {
      same->value = std::max(same->value, count.value);
    } else {
      same->value = std::min(same->value + count.value, max_total_weight);
    }
  }
}

void add_event(Profile& all, Event& event) {
  const auto same = std::ranges::find(all.events, event.name, &Event::name);
  if (same == all.events.end()) {
    all.events.push_back(std::move(event));
    return;
  }
  if (!contains(same->sampler, event.sampler)) {
    same->sampler += (same->sampler.empty() ? "" : "+") + event.sampler;
  }
  same->interval = std::max(same->interval, event.interval);
  same->period = std::max(same->period, event.period);
  same->lost += event.lost;
  append(same->samples, event.samples);
  append(same->holds, event.holds);
  add_verdicts(*same, event);
}

void add_profile(Profile& all, Profile more) {
  move_spans(more, all);
  const std::size_t stack_shift = all.stacks.size() - 1;
  for (Frame& frame : more.frames) frame.method = shifted(frame.method, all.methods.size());
  for (Place& place : more.places) {
    place.first_frame += all.frames.size();
    if (place.code != 0) place.code += all.codes.size();
  }
  for (recording::Code& code : more.codes) {
    renumber_methods(code, [&](MethodId method) { return shifted(method, all.methods.size()); });
  }
  for (const Stack stack : std::span(more.stacks).subspan(1)) {
    all.stacks.push_back({shifted(stack.parent, stack.parent == StackId{} ? 0 : stack_shift),
                          shifted(stack.place, all.places.size())});
  }
  for (Event& event : more.events) {
    for (Sample& sample : event.samples) {
      sample.thread = shifted(sample.thread, all.threads.size());
      sample.stack = shifted(sample.stack, stack_shift);
    }
    for (Hold& hold : event.holds) {
      hold.thread = shifted(hold.thread, all.threads.size());
      hold.stack = shifted(hold.stack, stack_shift);
      hold.holder.thread = shifted(hold.holder.thread, all.threads.size());
      if (hold.holder.stack != StackId{})
        hold.holder.stack = shifted(hold.holder.stack, stack_shift);
    }
    for (Verdict& verdict : event.verdicts) {
      verdict.thread = shifted(verdict.thread, all.threads.size());
      verdict.first = shifted(verdict.first, stack_shift);
      verdict.second = shifted(verdict.second, stack_shift);
    }
    for (recording::Access& access : event.accesses) {
      access.thread = shifted(access.thread, all.threads.size());
      access.first_thread = shifted(access.first_thread, all.threads.size());
      if (access.first != StackId{}) access.first = shifted(access.first, stack_shift);
      access.second = shifted(access.second, stack_shift);
      access.member = shifted(access.member, all.members.size());
      access.first_member = shifted(access.first_member, all.members.size());
    }
    for (Allocation& allocation : event.allocations) {
      allocation.stack = shifted(allocation.stack, stack_shift);
      allocation.type = shifted(allocation.type, all.members.size());
    }
    add_event(all, event);
  }
  for (Thread& thread : more.threads) {
    thread.first_id = shifted(thread.first_id, all.threads.size());
    thread.source += all.sources.size();
  }
  append(all.sources, more.sources);
  append(all.threads, more.threads);
  append(all.methods, more.methods);
  append(all.frames, more.frames);
  append(all.places, more.places);
  append(all.codes, more.codes);
  append(all.members, more.members);
  append(all.warnings, more.warnings);
}

}  // namespace

Profile merge(std::vector<Profile> profiles) {
  use_shortest_intervals(profiles);
  lay_series_end_to_end(profiles);
  Profile all = std::move(profiles.front());
  for (Profile& more : std::span(profiles).subspan(1)) add_profile(all, std::move(more));
  join_spans(all);
  for (const Event& event : all.events) check_total_weight(event, 1);
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(all.warnings,
                [&](const Warning& w) { return !seen.emplace(w.code, w.message).second; });
  return all;
}

}  // namespace jitsight::profile
