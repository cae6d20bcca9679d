// What each event is. events.def lists them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/ids.h"

namespace jitsight {

// What one sample of an event means. Recordings store these two by value, so those never change.
enum class SampleKind : std::uint8_t {
  unspecified = 0,  // In a recording that names its events only.
  count = 1,        // Of a perf event.
  cpu_time = 2,
  wall_time = 3,
  allocation = 4,
  live_object = 5,
  lock_wait = 6,
  dead_store = 7,
  silent_store = 8,
  redundant_load = 9,
  object_access = 10,
  numa_access = 11,
  reuse = 12,
  false_sharing = 13,
  native_allocation = 14,
  native_block = 15,  // One that has not been freed.
  unknown             // This and any higher value are from a later release.
};

constexpr bool is_native_memory(SampleKind kind) {
  return kind == SampleKind::native_allocation || kind == SampleKind::native_block;
}

// Whether its samples are what remained at the end, as against what happened meanwhile.
constexpr bool is_in_use(SampleKind kind) {
  return kind == SampleKind::live_object || kind == SampleKind::native_block;
}

// What the weights of its samples count.
enum class WeightUnit : std::uint8_t { samples = 0, bytes = 1, nanoseconds = 2 };

constexpr std::string_view name_of(WeightUnit unit) {
  return std::array{"samples", "bytes", "nanoseconds"}[raw(unit)];
}

// The perf events of a recording are numbered from `counter` on, in the order of their mention.
enum class Event : std::uint8_t {
#define JITSIGHT_EVENT(id, name, kind, rate) id,
#include "protocol/events.def"
#undef JITSIGHT_EVENT
  counter
};
constexpr std::size_t max_counters = 8, event_count = raw(Event::counter) + max_counters;

struct EventInfo {
  std::string_view name;
  SampleKind kind;
  std::uint64_t default_rate;
};

inline constexpr EventInfo event_table[] = {
#define JITSIGHT_EVENT(id, name, kind, rate) {name, SampleKind::kind, rate},
#include "protocol/events.def"
#undef JITSIGHT_EVENT
};

inline constexpr std::array waste_events = {Event::dead_store, Event::silent_store,
                                            Event::redundant_load};

constexpr bool is_counter(Event event) { return event >= Event::counter; }

// Not for counters.
constexpr std::string_view event_name(Event event) { return event_table[raw(event)].name; }

constexpr SampleKind kind_of(Event event) {
  return is_counter(event) ? SampleKind::count : event_table[raw(event)].kind;
}

// For input that gives an event's name alone.
constexpr SampleKind kind_of_event_named(std::string_view name) {
  for (const EventInfo& info : event_table) {
    if (info.name == name) return info.kind;
  }
  return SampleKind::count;
}

// "waste" and "nativemem" each stand for several events. Empty for a kind that is in neither.
constexpr std::string_view group_of(SampleKind kind) {
  const bool is_waste = kind >= SampleKind::dead_store && kind <= SampleKind::redundant_load;
  return is_waste ? "waste" : is_native_memory(kind) ? "nativemem" : "";
}

constexpr WeightUnit unit_of(Event event) {
  switch (kind_of(event)) {
    case SampleKind::allocation:
    case SampleKind::native_allocation:
    case SampleKind::native_block:
    case SampleKind::live_object: return WeightUnit::bytes;
    case SampleKind::lock_wait: return WeightUnit::nanoseconds;
    default: return WeightUnit::samples;
  }
}

}  // namespace jitsight
