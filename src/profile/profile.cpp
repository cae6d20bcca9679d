#include "profile/profile.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace jitsight::profile {

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, kind_count> names{
      "interpreted", "c1", "c2", "inlined", "stub", "native", "vm", "kernel", "compiled", "none"};
  return names[raw(kind)];
}

std::string_view name_of(Trust trust) {
  constexpr std::array<std::string_view, trust_count> names{"exact", "reported", "coarse",
                                                            "repaired", "doubtful"};
  return names[raw(trust)];
}

std::uint16_t line_at(const std::vector<recording::Line>& lines, std::int32_t bci) {
  if (bci == recording::entry_bci) bci = 0;
  const auto after = std::ranges::upper_bound(lines, bci, {}, &recording::Line::bci);
  return after == lines.begin() ? 0 : std::prev(after)->line;
}

std::optional<WasteKind> Event::waste_kind() const {
  switch (kind) {
    case SampleKind::dead_store: return WasteKind::dead_store;
    case SampleKind::silent_store: return WasteKind::silent_store;
    case SampleKind::redundant_load: return WasteKind::redundant_load;
    default: return std::nullopt;
  }
}

std::optional<ObjectKind> Event::object_kind() const {
  switch (kind) {
    case SampleKind::object_access: return ObjectKind::objects;
    case SampleKind::numa_access: return ObjectKind::numa;
    case SampleKind::reuse: return ObjectKind::reuse;
    case SampleKind::false_sharing: return ObjectKind::false_sharing;
    default: return std::nullopt;
  }
}

bool Event::has_types() const {
  using enum SampleKind;
  return (kind == allocation || kind == live_object || kind == lock_wait ||
          is_native_memory(kind)) &&
         !is_collapsed(*this);
}

bool has_scaled_weights(const Event& event) {
  // At 100 samples a second, this many take a core eleven days.
  constexpr std::uint64_t most_samples = 100'000'000;
  std::uint64_t total = 0;
  for (const Sample& sample : event.samples) total += sample.weight;
  return is_collapsed(event) && total >= most_samples;
}

std::uint64_t Event::count(std::string_view count_name) const {
  const auto found = std::ranges::find(counts, count_name, &recording::Count::name);
  return found == counts.end() ? 0 : found->value;
}

Nanos age_at_start(const Source& source) {
  const recording::Process& process = source.process;
  if (process.series_started_at <= Nanos{}) return {};
  return std::max(process.started_at - process.series_started_at, Nanos{});
}

bool is_for_gc(const recording::Safepoint& safepoint, const Source& source) {
  const auto pause =
      std::ranges::lower_bound(source.pauses, safepoint.start, {}, &recording::Pause::start);
  return pause != source.pauses.end() && pause->start - safepoint.start <= safepoint.length;
}

const recording::Safepoint* safepoint_at(const Source& source, Nanos time) {
  const auto after =
      std::ranges::upper_bound(source.safepoints, time, {}, &recording::Safepoint::start);
  return after != source.safepoints.begin() && time - after[-1].start <= after[-1].length
             ? &after[-1]
             : nullptr;
}

std::vector<std::uint8_t> bits_of_stacks(const Profile& profile,
                                         std::span<const std::uint8_t> bits_of_place) {
  std::vector<std::uint8_t> bits(profile.stacks.size());
  for (std::size_t i = 1; i < bits.size(); ++i) {
    bits[i] = bits[raw(profile.stacks[i].parent)] | bits_of_place[raw(profile.stacks[i].place)];
  }
  return bits;
}

recording::Progress total_cost(std::span<const Source> sources) {
  // A damaged file may hold any time.
  const auto add = [](Nanos& sum, Nanos time) {
    sum = std::min(sum + std::clamp(time, Nanos{}, Nanos::max() / 8), Nanos::max() / 8);
  };
  recording::Progress total;
  for (const Source& source : sources) {
    add(total.process_cpu, source.progress.process_cpu);
    add(total.agent_cpu, source.progress.agent_cpu);
    add(total.handler_time, source.progress.handler_time);
    add(total.watchpoint_time, source.progress.watchpoint_time);
    total.signals += source.progress.signals;
    total.timer_signals += source.progress.timer_signals;
    total.cpu_periods += source.progress.cpu_periods;
    total.throttled_periods += source.progress.throttled_periods;
    total.discarded_codes += source.progress.discarded_codes;
    total.silent_ticks += source.progress.silent_ticks;
  }
  return total;
}

void check_total_weight(const Event& event, double scale) {
  auto total = double(event.lost);
  for (const Sample& sample : event.samples) total += double(sample.weight);
  for (const Verdict& verdict : event.verdicts) total += double(verdict.weight);
  for (const recording::Access& access : event.accesses) total += double(access.weight);
  if (total * scale > double(max_total_weight)) {
    throw Error("the event " + in_quotes(event.name) +
                " is over the limit of 2^53 samples, which no JVM reaches. Record again.");
  }
}

}  // namespace jitsight::profile
