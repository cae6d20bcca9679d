// What to record. The command line and the agent's option string both end up here, so they accept
// the same values and give the same errors.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "protocol/events.h"
#include "protocol/recording_limits.h"

namespace jitsight {

// What picks the accesses that the waste events watch. `automatic` is look-ahead.
enum class AccessSampler : std::uint8_t { automatic, pmu, look_ahead };

constexpr std::uint32_t max_depth = 65'536;

struct EventRequest {
  Event event;
  Nanos interval{};          // Of an event that a clock samples. Otherwise 0.
  std::uint64_t period = 0;  // Of any other: the bytes, nanoseconds or counts between samples.
  std::string counter{};     // "cycles:precise=2"

  std::string name() const;
  std::string spelling() const;  // "alloc@512k"
  bool operator==(const EventRequest&) const = default;
};

struct Settings {
  std::vector<EventRequest> events;
  std::vector<std::string> traces{};  // For TracePattern.
  std::string file = "jitsight.data";
  std::optional<Nanos> duration;
  Nanos delay{};
  Limits limits;
  std::uint32_t depth = 2048;
  std::optional<int> signal;  // Empty: the first free one.
  bool detach = false;        // Go on when the jitsight command has gone.
  bool recompile = false;     // First replace the code that has coarse debug info.
  bool force = false;         // Replace a file that is no recording.
  bool full_gc = false;       // For live: end each file with a full collection.
  AccessSampler sampler = AccessSampler::automatic;
  bool pmu_on_page_faults = false;  // A stand-in for precise counters, to test their path.

  // For JXPerf's option strings.
  bool tolerates_rounding = false;  // Floating-point values within 1% count as equal.
  std::string missing_counter{};    // One that they name, and look-ahead stands in for.

  const EventRequest* find(Event event) const;  // Null if it is not recorded.
  bool wants(Event event) const { return find(event) != nullptr; }
  std::optional<Nanos> interval_of(Event event) const;
  Nanos shortest_interval() const;

  // The bytes between sampled allocations, if any event needs them.
  std::optional<std::uint64_t> allocation_period() const;
  // Whether the sampled objects are followed for as long as they live.
  bool tracks_objects() const;

  bool wants_native_memory() const {
    return wants(Event::native_alloc) || wants(Event::native_live);
  }

  // Objects and numa share one rate.
  std::optional<Nanos> object_interval() const;

  // So do the events that need watchpoints: the waste events, reuse and false-sharing.
  std::optional<Nanos> waste_interval() const;
  bool wants_waste() const { return waste_interval().has_value(); }
};

// Takes options one at a time, in any order. Each method throws an Error that names the bad part.
class SettingsBuilder {
 public:
  void set(std::string_view key, std::string_view value);
  void set_all(std::string_view options);  // As parse_settings takes them.
  Settings build() const;

 private:
  void add_event(std::string_view text);
  void add_event(const EventRequest& request);
  void add_traces(std::string_view text);
  void add_counter(std::string_view name, std::optional<std::string_view> period);

  Settings settings_;
  std::optional<Nanos> interval_;
};

// "event=cpu@1ms,event=wall,file=out.data"
Settings parse_settings(std::string_view options);

// The inverse of parse_settings, without `file` and `force`: the file travels as a descriptor.
std::string to_option_string(const Settings& settings);

std::string signal_name(int signal);

}  // namespace jitsight
