// Decodes the records of a chunk.
#include <algorithm>

#include "recording/record_reader.h"

namespace jitsight::recording::reading {
namespace {

constexpr std::size_t max_events = 64, max_counts = 256, max_notices = 1000;

EventContents& event_named(Contents& contents, const std::string& name) {
  for (EventContents& event : contents.events) {
    if (event.status.name == name) return event;
  }
  if (contents.events.size() == max_events) throw Malformed();
  contents.events.emplace_back().status.name = name;
  return contents.events.back();
}

std::vector<Count> counts_of(const std::string& names, const std::vector<std::uint64_t>& values) {
  std::vector<Count> counts;
  std::size_t start = 0;
  for (const std::uint64_t value : values) {
    const std::size_t end = names.find(count_name_separator, start);
    if (end == std::string::npos || counts.size() == max_counts) throw Malformed();
    counts.push_back({names.substr(start, end - start), value});
    start = end + 1;
  }
  return counts;
}

void take(const Record<PackageField>& r, Contents& contents) {
  contents.packages.push_back({r.text(PackageField::name), r.text(PackageField::origin)});
}

void take(const Record<ProcessField>& r, Contents& contents) {
  using F = ProcessField;
  contents.process = {r.number<std::int32_t>(F::pid),
                      r.text(F::jvm_version),
                      r.text(F::jvm_name),
                      r.text(F::main),
                      r.text(F::agent_version),
                      r.time(F::started_at),
                      r.time(F::series_started_at),
                      r.text(F::processor),
                      r.text(F::main_class),
                      counts_of(r.text(F::flag_names), r.packed(F::flag_values)),
                      r.text(F::compile_commands)};
}

void take(const Record<EventField>& r, Contents& contents) {
  using F = EventField;
  EventStatus status{r.text(F::name), r.text(F::sampler), r.time(F::interval), r.number(F::lost),
                     r.text(F::weighting)};
  // A unit of a later version still adds up, so its shares are right.
  const auto unit = r.kind<WeightUnit>(F::unit);
  status.unit = unit > WeightUnit::nanoseconds ? WeightUnit::samples : unit;
  status.kind = std::min(r.kind<SampleKind>(F::kind), SampleKind::unknown);
  status.period = std::min(r.number(F::period), max_time - 1);
  status.counts = counts_of(r.text(F::count_names), r.packed(F::count_values));
  event_named(contents, r.text(F::name)).status = std::move(status);
}

void take(const Record<ThreadField>& r, Contents& contents) {
  using F = ThreadField;
  contents.threads.push_back({r.number<ThreadId>(F::id), r.number<std::int32_t>(F::tid),
                              r.text(F::name), r.number<bool>(F::java), !r.number<bool>(F::unnamed),
                              r.number<bool>(F::group)});
}

void take(const Record<MethodField>& r, Contents& contents) {
  using F = MethodField;
  Method method{r.number<MethodId>(F::id), r.text(F::holder),      r.text(F::name),
                r.text(F::descriptor),     r.text(F::source_file), {},
                r.text(F::bytecodes)};
  if (method.bytecodes.size() > max_bytecode_bytes) throw Malformed();
  const auto lines = r.packed(F::lines);
  for (std::size_t i = 0; i + 1 < lines.size(); i += 2) {
    method.lines.push_back({std::uint16_t(lines[i]), std::uint16_t(lines[i + 1])});
  }
  contents.methods.push_back(std::move(method));
}

void take(const Record<LibraryField>& r, Contents& contents) {
  using F = LibraryField;
  contents.libraries.push_back({r.number<LibraryId>(F::id), r.kind<LibraryKind>(F::kind),
                                r.text(F::path), r.text(F::build_id)});
}

void take(const Record<SymbolField>& r, Contents& contents) {
  using F = SymbolField;
  contents.symbols.push_back(
      {r.number<LibraryId>(F::library), r.number(F::offset), r.number(F::size), r.text(F::name)});
}

void take(const Record<PlaceField>& r, Contents& contents) {
  using F = PlaceField;
  Place place{.id = r.number<PlaceId>(F::id),
              .kind = r.kind<PlaceKind>(F::kind),
              .name = r.text(F::name),
              .library = r.number<LibraryId>(F::library),
              .offset = r.number(F::offset),
              .compile_id = r.number<std::uint32_t>(F::compile_id),
              .at_call = r.number<bool>(F::at_call),
              .coarse = r.number<bool>(F::coarse),
              .receiver = r.text(F::receiver)};
  const auto scopes = r.packed(F::scopes);
  if (scopes.size() > 2 * max_scopes) throw Malformed();
  for (std::size_t i = 0; i + 1 < scopes.size(); i += 2) {
    place.scopes.push_back({MethodId(scopes[i]), std::int32_t(scopes[i + 1] - bci_bias)});
  }
  contents.places.push_back(std::move(place));
}

void take(const Record<StacksField>& r, Contents& contents) {
  using F = StacksField;
  const auto places = r.packed(F::places);
  const auto distances = r.column(F::parent_distances, places.size());
  std::uint64_t id = r.number(F::first_id);
  const bool ascends = id > (contents.stacks.empty() ? 0 : raw(contents.stacks.back().id));
  if (!ascends || id > UINT32_MAX - places.size()) throw Malformed();
  for (std::size_t i = 0; i < places.size(); ++i, ++id) {
    if (distances[i] == 0 || distances[i] > id) throw Malformed();
    contents.stacks.push_back({StackId(id), StackId(id - distances[i]), PlaceId(places[i])});
  }
}

void take(const Record<SamplesField>& r, Contents& contents) {
  using F = SamplesField;
  const auto times = r.times(F::time_steps);
  const auto threads = r.column(F::threads, times.size());
  const auto stacks = r.column(F::stacks, times.size());
  const auto weights = r.column(F::weights, times.size());
  const auto states = r.column(F::states, times.size());
  const auto counts = r.packed(F::counts);
  if (!counts.empty() && counts.size() != times.size()) throw Malformed();
  const auto spans = r.packed(F::spans);
  if (!spans.empty() && spans.size() != times.size()) throw Malformed();
  std::vector<Sample>& samples = event_named(contents, r.text(F::event)).samples;
  for (std::size_t i = 0; i < times.size(); ++i) {
    samples.push_back({.time = times[i],
                       .thread = ThreadId(threads[i]),
                       .stack = StackId(stacks[i]),
                       .weight = weights[i],
                       .state = {.jvm = JvmState(states[i] & jvm_state_mask),
                                 .waiting = (states[i] & waiting_bit) != 0,
                                 .in_kernel = (states[i] & in_kernel_bit) != 0,
                                 .on_monitor = (states[i] & on_monitor_bit) != 0,
                                 .still_asleep = (states[i] & still_asleep_bit) != 0,
                                 .in_run_queue = (states[i] & in_run_queue_bit) != 0,
                                 .holds_lock = (states[i] & holds_lock_bit) != 0,
                                 .unmounted = (states[i] & unmounted_bit) != 0},
                       .count = counts.empty() ? 0 : std::uint32_t(counts[i]),
                       .span = SpanId(spans.empty() ? 0 : spans[i])});
  }
}

void take(const Record<HoldsField>& r, std::vector<Hold>& holds) {
  using F = HoldsField;
  const auto times = r.times(F::time_steps);
  const auto waiters = r.column(F::waiters, times.size());
  const auto holders = r.column(F::holders, times.size());
  const auto weights = r.column(F::weights, times.size());
  const auto unconfirmed = r.packed(F::unconfirmed);
  if (!unconfirmed.empty() && unconfirmed.size() != times.size()) throw Malformed();
  for (std::size_t i = 0; i < times.size(); ++i) {
    holds.push_back({times[i], ThreadId(waiters[i]), ThreadId(holders[i]),
                     std::uint32_t(weights[i]), !unconfirmed.empty() && unconfirmed[i] != 0});
  }
}

void take(const Record<VerdictsField>& r, Contents& contents) {
  using F = VerdictsField;
  const auto times = r.times(F::time_steps);
  const auto threads = r.column(F::threads, times.size());
  const auto firsts = r.column(F::firsts, times.size());
  const auto seconds = r.column(F::seconds, times.size());
  const auto weights = r.column(F::weights, times.size());
  const auto wasted = r.column(F::wasted, times.size());
  std::vector<Verdict>& verdicts = event_named(contents, r.text(F::event)).verdicts;
  for (std::size_t i = 0; i < times.size(); ++i) {
    verdicts.push_back({.time = times[i],
                        .thread = ThreadId(threads[i]),
                        .first = StackId(firsts[i]),
                        .second = StackId(seconds[i]),
                        .weight = std::uint32_t(weights[i]),
                        .wasted = wasted[i] != 0});
  }
}

void take(const Record<MemberField>& r, Contents& contents) {
  using F = MemberField;
  contents.members.push_back(
      {r.number<MemberId>(F::id), r.kind<MemberKind>(F::kind), r.text(F::type), r.text(F::field)});
}

void take(const Record<AccessesField>& r, Contents& contents) {
  using F = AccessesField;
  // Rows without a weight count for nothing, and would take one byte each in the file.
  if (!r.has(F::weights)) return;
  std::vector<Access> rows;
  for (const Nanos time : r.times(F::time_steps)) rows.push_back({time});
  // A column of zeros is left out.
  const auto column = [&]<typename T>(F field, T Access::*part, std::uint64_t most = UINT32_MAX) {
    const auto values = r.packed(field);
    if (!values.empty() && values.size() != rows.size()) throw Malformed();
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].*part = T(values.empty() || values[i] > most ? 0 : values[i]);
  };
  column(F::threads, &Access::thread);
  column(F::weights, &Access::weight);
  column(F::firsts, &Access::first);
  column(F::seconds, &Access::second);
  column(F::members, &Access::member);
  column(F::writes, &Access::writes, Access::first_writes | Access::second_writes);
  column(F::sites, &Access::site, raw(SiteEvidence::observed));
  column(F::page_nodes, &Access::page_node, UINT16_MAX);
  column(F::cpu_nodes, &Access::cpu_node, UINT16_MAX);
  column(F::gaps, &Access::gap, max_time);
  column(F::first_members, &Access::first_member);
  column(F::first_threads, &Access::first_thread);
  column(F::relations, &Access::relation, raw(Relation::neighbours));
  column(F::distances, &Access::distance, UINT8_MAX);
  std::vector<Access>& accesses = event_named(contents, r.text(F::event)).accesses;
  accesses.insert(accesses.end(), rows.begin(), rows.end());
}

void take(const Record<PauseField>& r, Contents& contents) {
  contents.pauses.push_back({r.time(PauseField::start), r.time(PauseField::length)});
}

void take(const Record<SafepointField>& r, Contents& contents) {
  using F = SafepointField;
  contents.safepoints.push_back(
      {r.time(F::start), r.time(F::length), std::min(r.time(F::to_reach), r.time(F::length)),
       r.text(F::operation), r.number<std::uint32_t>(F::missed), r.number<bool>(F::rough)});
}

void take(const Record<SnapshotField>& r, Contents& contents) {
  event_named(contents, r.text(SnapshotField::event)).samples.clear();
  contents.snapshot_time = r.time(SnapshotField::time);
}

void take(const Record<ProgressField>& r, Contents& contents) {
  using F = ProgressField;
  contents.progress = {r.time(F::time),
                       r.time(F::process_cpu),
                       r.time(F::agent_cpu),
                       r.time(F::handler_time),
                       r.number(F::signals),
                       r.number<bool>(F::finished),
                       r.number(F::timer_signals),
                       r.number(F::silent_ticks),
                       r.time(F::watchpoint_time),
                       r.number(F::cpu_periods),
                       r.number(F::throttled_periods),
                       r.number(F::discarded_codes),
                       r.number(F::code_cache_peak),
                       r.number(F::code_cache_limit)};
}

void take(const Record<NoticeField>& r, Contents& contents) {
  if (contents.notices.size() == max_notices) return;
  contents.notices.push_back({r.text(NoticeField::code), r.text(NoticeField::message)});
}

}  // namespace

void take_record(ChunkField kind, protozero::pbf_reader fields, Contents& contents) {
  switch (kind) {
    case ChunkField::process: take(Record<ProcessField>(fields), contents); break;
    case ChunkField::event: take(Record<EventField>(fields), contents); break;
    case ChunkField::thread: take(Record<ThreadField>(fields), contents); break;
    case ChunkField::method: take(Record<MethodField>(fields), contents); break;
    case ChunkField::library: take(Record<LibraryField>(fields), contents); break;
    case ChunkField::symbol: take(Record<SymbolField>(fields), contents); break;
    case ChunkField::place: take(Record<PlaceField>(fields), contents); break;
    case ChunkField::stacks: take(Record<StacksField>(fields), contents); break;
    case ChunkField::samples: take(Record<SamplesField>(fields), contents); break;
    case ChunkField::pause: take(Record<PauseField>(fields), contents); break;
    case ChunkField::progress: take(Record<ProgressField>(fields), contents); break;
    case ChunkField::notice: take(Record<NoticeField>(fields), contents); break;
    case ChunkField::verdicts: take(Record<VerdictsField>(fields), contents); break;
    case ChunkField::body: take(Record<BodyField>(fields), contents); break;
    case ChunkField::code: take(Record<CodeField>(fields), contents); break;
    case ChunkField::holds: take(Record<HoldsField>(fields), contents.holds); break;
    case ChunkField::lock_holds: take(Record<HoldsField>(fields), contents.lock_holds); break;
    case ChunkField::member: take(Record<MemberField>(fields), contents); break;
    case ChunkField::span: take(Record<SpanField>(fields), contents); break;
    case ChunkField::accesses: take(Record<AccessesField>(fields), contents); break;
    case ChunkField::package: take(Record<PackageField>(fields), contents); break;
    case ChunkField::method_state: take(Record<MethodStateField>(fields), contents); break;
    case ChunkField::traced_method: take(Record<TracedMethodField>(fields), contents); break;
    case ChunkField::calls: take(Record<CallsField>(fields), contents); break;
    case ChunkField::safepoint: take(Record<SafepointField>(fields), contents); break;
    case ChunkField::memory: take(Record<MemoryField>(fields), contents); break;
    case ChunkField::snapshot: take(Record<SnapshotField>(fields), contents); break;
    default: break;
  }
}

}  // namespace jitsight::recording::reading
