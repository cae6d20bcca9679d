#include "profile/filter.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/error.h"
#include "base/text.h"
#include "profile/pattern.h"
#include "profile/spans.h"

namespace jitsight::profile {
namespace {

constexpr auto state_names =
    std::to_array<std::string_view>({"running", "waiting", "java", "native", "vm", "blocked"});

bool is_in(recording::ThreadState actual, State state) {
  switch (state) {
    case State::running: return !actual.waiting;
    case State::waiting: return actual.waiting;
    case State::java: return actual.jvm == recording::JvmState::java;
    case State::native: return actual.jvm == recording::JvmState::native;
    case State::vm: return actual.jvm == recording::JvmState::vm;
    case State::blocked: return actual.jvm == recording::JvmState::blocked;
  }
  return false;
}

// A thread that sleeps is recorded once for many ticks, which a period may divide.
// So may a wait, whose time is that of its end.
std::uint64_t weight_since(Nanos start, const Sample& sample, const Event& event) {
  if (sample.time < start) return 0;
  if (start == Nanos{} || sample.state.unmounted) return sample.weight;
  if (event.kind == SampleKind::lock_wait)
    return std::min<std::uint64_t>(sample.weight, (sample.time - start).count());
  if (event.interval == Nanos{}) return sample.weight;
  return std::min<std::uint64_t>(sample.weight, (sample.time - start) / event.interval + 1);
}

constexpr std::uint8_t included = 1, excluded = 2;

std::vector<std::uint8_t> match_stacks(const Profile& profile, const Filter& filter) {
  const auto includes = matching_methods(profile, filter.include);
  const auto excludes = matching_methods(profile, filter.exclude);
  std::vector<std::uint8_t> places(profile.places.size(), filter.include.empty() ? included : 0);
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (const Frame& frame : profile.frames_of(PlaceId(i))) {
      if (includes[raw(frame.method)]) places[i] |= included;
      if (excludes[raw(frame.method)]) places[i] |= excluded;
    }
  }
  return bits_of_stacks(profile, places);
}

StackId sampled_stack(const Sample& sample) { return sample.stack; }

// Only wasted pairs have a second stack, so to match that too would raise the wasted share.
StackId sampled_stack(const Verdict& verdict) { return verdict.first; }

StackId sampled_stack(const recording::Access& access) { return access.second; }

StackId sampled_stack(const Hold& hold) { return hold.stack; }

recording::ThreadState state_of(const Hold& hold) { return hold.state; }
recording::ThreadState state_of(const Sample& sample) { return sample.state; }
recording::ThreadState state_of(const auto& /*access*/) { return Verdict::state; }

// A group, such as "waste", stands for those of its events that the profile has.
std::vector<std::string> expand_names(const Profile& profile,
                                      const std::vector<std::string>& names) {
  std::vector<std::string> expanded;
  for (const std::string& name : names) {
    const std::size_t before = expanded.size();
    for (const Event& event : profile.events) {
      if (!group_of(event.kind).empty() && lower_case(trim(name)) == group_of(event.kind))
        expanded.push_back(event.name);
    }
    if (expanded.size() == before) expanded.push_back(name);
  }
  return expanded;
}

std::string plain_spelling(std::string_view name) {
  std::string plain = lower_case(trim(name));
  std::ranges::replace(plain, '_', '-');
  return plain;
}

}  // namespace

State parse_state(std::string_view text) {
  const auto* found = std::ranges::find(state_names, lower_case(trim(text)));
  if (found == state_names.end()) {
    throw Error("unknown state " + in_quotes(text) +
                ". The states are running, waiting, java, native, vm and blocked.");
  }
  return State(found - state_names.begin());
}

std::string_view name_of(State state) { return state_names[raw(state)]; }

void keep_events(Profile& profile, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::string held;
  for (const Event& event : profile.events) held += (held.empty() ? "" : ", ") + event.name;
  auto kept_end = profile.events.begin();
  for (const std::string& name : expand_names(profile, names)) {
    const auto found = std::ranges::find(profile.events, plain_spelling(name),
                                         [](const Event& e) { return plain_spelling(e.name); });
    if (found == profile.events.end()) {
      throw Error("the recording has no event " + in_quotes(trim(name)) + ". It has " +
                  (held.empty() ? "none" : held) + "; 'jitsight record -e' chooses them.");
    }
    if (found >= kept_end) std::iter_swap(found, kept_end++);
  }
  profile.events.erase(kept_end, profile.events.end());
}

void keep_period(Profile& profile, Period period) {
  if (!period.from && !period.to) return;
  const Nanos from = period.from.value_or(Nanos{}), to = period.to.value_or(Nanos::max());
  for (Event& event : profile.events) {
    for (Sample& sample : event.samples) {
      const std::uint64_t late = weight_since(to, sample, event);
      sample.weight = std::max(late, weight_since(from, sample, event)) - late;
      sample.time = std::min(sample.time, to - Nanos(1));
    }
    std::erase_if(event.samples, [](const Sample& sample) { return sample.weight == 0; });
    const auto is_outside = [&](const auto& row) { return row.time < from || row.time >= to; };
    std::erase_if(event.verdicts, is_outside);
    std::erase_if(event.holds, is_outside);
    std::erase_if(event.accesses, is_outside);
    std::erase_if(event.allocations, is_outside);
  }
  for (Source& source : profile.sources) {
    const auto starts_outside = [&](const auto& pause) {
      return pause.start < from || pause.start >= to;
    };
    std::erase_if(source.pauses, starts_outside);
    std::erase_if(source.safepoints, starts_outside);
    std::erase_if(source.memory,
                  [&](const auto& use) { return use.time < from || use.time >= to; });
  }
  for (Traced& traced : profile.traced)
    std::erase_if(traced.calls,
                  [&](const auto& calls) { return calls.time < from || calls.time >= to; });
}

void keep_matching(Profile& profile, const Filter& filter) {
  const auto keep = [&](auto passes) {
    for (Event& event : profile.events) {
      std::erase_if(event.samples, std::not_fn(passes));
      std::erase_if(event.verdicts, std::not_fn(passes));
      std::erase_if(event.holds, std::not_fn(passes));
      std::erase_if(event.accesses, std::not_fn(passes));
    }
  };
  if (filter.spans.selects()) keep_spans(profile, filter.spans);
  if (!filter.threads.empty()) {
    const auto threads = matching_threads(profile, filter.threads);
    keep([&](const auto& row) -> bool { return threads[raw(row.thread)]; });
  }
  if (!filter.states.empty()) {
    keep([&](const auto& row) {
      return std::ranges::any_of(filter.states, [&](State s) { return is_in(state_of(row), s); });
    });
  }
  if (!filter.include.empty() || !filter.exclude.empty()) {
    const auto stacks = match_stacks(profile, filter);
    keep([&](const auto& row) { return stacks[raw(sampled_stack(row))] == included; });
  }
}

void drop_inlined_frames(Profile& profile) {
  for (Place& place : profile.places) {
    place.frame_count = 1;
    place.trust = profile.frames[place.first_frame].trust = Trust::exact;
  }
}

}  // namespace jitsight::profile
