#include "recording/writer.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "base/error.h"
#include "recording/definitions.h"
#include "recording/record_writer.h"

namespace jitsight::recording {
namespace {

using writing::Record;

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string names_of(const std::vector<Count>& counts) {
  std::string names;
  for (const Count& count : counts) names += count.name + count_name_separator;
  return names;
}

template <typename Batches>
auto& batch_of(Batches& batches, std::string_view event) {
  const auto found = batches.find(event);
  return found != batches.end() ? found->second : batches[std::string(event)];
}

}  // namespace

Writer::Writer(Fd file) : file_(std::move(file)) {}

Writer::~Writer() = default;

Definitions& Writer::keep_definitions() {
  definitions_ = std::make_unique<Definitions>(*this);
  return *definitions_;
}

void Writer::begin_file(Fd file) {
  file_ = std::move(file);
  written_ = 0;
  stack_count_ = 0;
  definitions_->begin_file();
}

void Writer::add(const Process& process) {
  using F = ProcessField;
  Record<F>(payload_, ChunkField::process)
      .number(F::pid, process.pid)
      .text(F::jvm_version, process.jvm_version)
      .text(F::jvm_name, process.jvm_name)
      .text(F::main, process.main)
      .text(F::agent_version, process.agent_version)
      .time(F::started_at, process.started_at)
      .time(F::series_started_at, process.series_started_at)
      .text(F::processor, process.processor)
      .text(F::main_class, process.main_class)
      .text(F::flag_names, names_of(process.flags))
      .column(F::flag_values, process.flags, [](const Count& flag) { return flag.value; })
      .text(F::compile_commands, process.compile_commands);
}

void Writer::add(const EventStatus& event) {
  using F = EventField;
  Record<F>(payload_, ChunkField::event)
      .text(F::name, event.name)
      .text(F::sampler, event.sampler)
      .time(F::interval, event.interval)
      .number(F::lost, event.lost)
      .text(F::weighting, event.weighting)
      .number(F::unit, raw(event.unit))
      .number(F::period, event.period)
      .number(F::kind, raw(event.kind))
      .text(F::count_names, names_of(event.counts))
      .column(F::count_values, event.counts, [](const Count& count) { return count.value; });
}

void Writer::add(const Thread& thread) {
  if (definitions_) definitions_->note(thread);
  using F = ThreadField;
  Record<F>(payload_, ChunkField::thread)
      .number(F::id, raw(thread.id))
      .number(F::tid, thread.tid)
      .text(F::name, thread.name)
      .number(F::java, thread.java)
      .number(F::unnamed, !thread.named)
      .number(F::group, thread.is_group);
}

void Writer::add(const Method& method) {
  if (definitions_) definitions_->note(method);
  using F = MethodField;
  Record<F>(payload_, ChunkField::method)
      .number(F::id, raw(method.id))
      .text(F::holder, method.holder)
      .text(F::name, method.name)
      .text(F::descriptor, method.descriptor)
      .text(F::source_file, method.source_file)
      .text(F::bytecodes, method.bytecodes)
      .packed(F::lines, method.lines, [](Line line, auto& numbers) {
        numbers.add_element(line.bci);
        numbers.add_element(line.line);
      });
}

void Writer::add(const Package& package) {
  if (definitions_) definitions_->note(package);
  using F = PackageField;
  Record<F>(payload_, ChunkField::package)
      .text(F::name, package.name)
      .text(F::origin, package.origin);
}

void Writer::add(const Library& library) {
  if (definitions_) definitions_->note(library);
  using F = LibraryField;
  Record<F>(payload_, ChunkField::library)
      .number(F::id, raw(library.id))
      .number(F::kind, raw(library.kind))
      .text(F::path, library.path)
      .text(F::build_id, library.build_id);
}

void Writer::add(const Symbol& symbol) {
  if (definitions_) definitions_->note(symbol);
  using F = SymbolField;
  Record<F>(payload_, ChunkField::symbol)
      .number(F::library, raw(symbol.library))
      .number(F::offset, symbol.offset)
      .number(F::size, symbol.size)
      .text(F::name, symbol.name);
}

void Writer::add(const Place& place) {
  if (definitions_) definitions_->note(place);
  using F = PlaceField;
  Record<F>(payload_, ChunkField::place)
      .number(F::id, raw(place.id))
      .number(F::kind, raw(place.kind))
      .packed(F::scopes, place.scopes,
              [](Scope scope, auto& numbers) {
                numbers.add_element(raw(scope.method));
                numbers.add_element(scope.bci + bci_bias);
              })
      .text(F::name, place.name)
      .number(F::library, raw(place.library))
      .number(F::offset, place.offset)
      .number(F::compile_id, place.compile_id)
      .number(F::at_call, place.at_call)
      .number(F::coarse, place.coarse)
      .text(F::receiver, place.receiver);
}

void Writer::add(const Member& member) {
  if (definitions_) definitions_->note(member);
  using F = MemberField;
  Record<F>(payload_, ChunkField::member)
      .number(F::id, raw(member.id))
      .number(F::kind, raw(member.kind))
      .text(F::type, member.type)
      .text(F::field, member.field);
}

void Writer::add(const Pause& pause) {
  using F = PauseField;
  Record<F>(payload_, ChunkField::pause).time(F::start, pause.start).time(F::length, pause.length);
}

void Writer::add(const Safepoint& safepoint) {
  using F = SafepointField;
  Record<F>(payload_, ChunkField::safepoint)
      .time(F::start, safepoint.start)
      .time(F::length, safepoint.length)
      .time(F::to_reach, safepoint.to_reach)
      .text(F::operation, safepoint.operation)
      .number(F::missed, safepoint.missed)
      .number(F::rough, safepoint.is_rough);
}

void Writer::replace_samples(const std::string& event, Nanos time, std::vector<Sample> samples) {
  Record<SnapshotField>(payload_, ChunkField::snapshot)
      .text(SnapshotField::event, event)
      .time(SnapshotField::time, time);
  samples_[event] = std::move(samples);
}

void Writer::add(const Progress& progress) {
  using F = ProgressField;
  Record<F>(payload_, ChunkField::progress)
      .time(F::time, progress.time)
      .time(F::process_cpu, progress.process_cpu)
      .time(F::agent_cpu, progress.agent_cpu)
      .time(F::handler_time, progress.handler_time)
      .number(F::signals, progress.signals)
      .number(F::finished, progress.finished)
      .number(F::timer_signals, progress.timer_signals)
      .number(F::silent_ticks, progress.silent_ticks)
      .time(F::watchpoint_time, progress.watchpoint_time)
      .number(F::cpu_periods, progress.cpu_periods)
      .number(F::throttled_periods, progress.throttled_periods)
      .number(F::discarded_codes, progress.discarded_codes)
      .number(F::code_cache_peak, progress.code_cache_peak)
      .number(F::code_cache_limit, progress.code_cache_limit);
}

void Writer::add(const Notice& notice) {
  using F = NoticeField;
  Record<F>(payload_, ChunkField::notice)
      .text(F::code, notice.code)
      .text(F::message, notice.message);
}

StackId Writer::add_stack(StackId parent, PlaceId place) {
  stacks_.push_back({.id = StackId{++stack_count_}, .parent = parent, .place = place});
  if (definitions_) definitions_->note(stacks_.back());
  return stacks_.back().id;
}

void Writer::add_sample(std::string_view event, const Sample& sample) {
  batch_of(samples_, event).push_back(sample);
}

void Writer::add_verdict(std::string_view event, const Verdict& verdict) {
  batch_of(verdicts_, event).push_back(verdict);
}

void Writer::add_access(std::string_view event, const Access& access) {
  batch_of(accesses_, event).push_back(access);
}

std::size_t Writer::pending_bytes() const {
  std::size_t bytes = payload_.size() + stacks_.size() * sizeof(Stack) +
                      (holds_.size() + lock_holds_.size()) * sizeof(Hold);
  for (const auto& [event, samples] : samples_) bytes += samples.size() * sizeof(Sample);
  for (const auto& [event, verdicts] : verdicts_) bytes += verdicts.size() * sizeof(Verdict);
  for (const auto& [event, accesses] : accesses_) bytes += accesses.size() * sizeof(Access);
  return bytes;
}

void Writer::define_for_rows() {
  const auto need = [&](auto... ids) { (definitions_->need(ids), ...); };
  for (const Hold& hold : holds_) need(hold.waiter, hold.holder);
  for (const Hold& hold : lock_holds_) need(hold.waiter, hold.holder);
  for (const auto& [event, rows] : samples_) {
    for (const Sample& row : rows) need(row.thread);
  }
  for (const auto& [event, rows] : verdicts_) {
    for (const Verdict& row : rows) need(row.thread);
  }
  for (const auto& [event, rows] : accesses_) {
    for (const Access& row : rows) need(row.thread, row.first_thread, row.member, row.first_member);
  }
}

void Writer::encode_stacks() {
  if (stacks_.empty()) return;
  using F = StacksField;
  Record<F>(payload_, ChunkField::stacks)
      .number(F::first_id, raw(stacks_.front().id))
      .column(F::parent_distances, stacks_, [](Stack s) { return raw(s.id) - raw(s.parent); })
      .column(F::places, stacks_, [](Stack s) { return raw(s.place); });
  stacks_.clear();
}

void Writer::encode_samples(const std::string& event, const std::vector<Sample>& samples) {
  using F = SamplesField;
  Record<F> record(payload_, ChunkField::samples);
  record.text(F::event, event)
      .time_steps(F::time_steps, samples)
      .column(F::threads, samples, [](const Sample& s) { return raw(s.thread); })
      .column(F::stacks, samples, [](const Sample& s) { return raw(s.stack); })
      .column(F::weights, samples, [](const Sample& s) { return s.weight; })
      .column(F::states, samples, [](const Sample& s) {
        return raw(s.state.jvm) | (s.state.waiting ? waiting_bit : 0) |
               (s.state.in_kernel ? in_kernel_bit : 0) | (s.state.on_monitor ? on_monitor_bit : 0) |
               (s.state.still_asleep ? still_asleep_bit : 0) |
               (s.state.in_run_queue ? in_run_queue_bit : 0) |
               (s.state.holds_lock ? holds_lock_bit : 0) | (s.state.unmounted ? unmounted_bit : 0);
      });
  if (std::ranges::any_of(samples, &Sample::count)) {
    record.column(F::counts, samples, [](const Sample& s) { return s.count; });
  }
  if (std::ranges::any_of(samples, [](const Sample& s) { return s.span != SpanId{}; })) {
    record.column(F::spans, samples, [](const Sample& s) { return raw(s.span); });
  }
}

void Writer::encode_holds(ChunkField kind, std::vector<Hold>& holds) {
  if (holds.empty()) return;
  using F = HoldsField;
  Record<F>(payload_, kind)
      .time_steps(F::time_steps, holds)
      .column(F::waiters, holds, [](const Hold& h) { return raw(h.waiter); })
      .column(F::holders, holds, [](const Hold& h) { return raw(h.holder); })
      .column(F::weights, holds, [](const Hold& h) { return h.weight; })
      .column(F::unconfirmed, holds, [](const Hold& h) { return h.is_unconfirmed ? 1U : 0U; });
  holds.clear();
}

void Writer::encode_verdicts(const std::string& event, const std::vector<Verdict>& verdicts) {
  using F = VerdictsField;
  Record<F>(payload_, ChunkField::verdicts)
      .text(F::event, event)
      .time_steps(F::time_steps, verdicts)
      .column(F::threads, verdicts, [](const Verdict& v) { return raw(v.thread); })
      .column(F::firsts, verdicts, [](const Verdict& v) { return raw(v.first); })
      .column(F::seconds, verdicts, [](const Verdict& v) { return raw(v.second); })
      .column(F::weights, verdicts, [](const Verdict& v) { return v.weight; })
      .column(F::wasted, verdicts, [](const Verdict& v) { return v.wasted ? 1U : 0U; });
}

void Writer::encode_accesses(const std::string& event, const std::vector<Access>& accesses) {
  using F = AccessesField;
  Record<F> record(payload_, ChunkField::accesses);
  record.text(F::event, event).time_steps(F::time_steps, accesses);
  const auto column = [&](F field, auto value_of) {
    const auto number = [&](const Access& a) { return std::uint64_t(std::invoke(value_of, a)); };
    if (std::ranges::any_of(accesses, number)) record.column(field, accesses, number);
  };
  column(F::threads, &Access::thread);
  column(F::weights, &Access::weight);
  column(F::firsts, &Access::first);
  column(F::seconds, &Access::second);
  column(F::members, &Access::member);
  column(F::writes, &Access::writes);
  column(F::sites, &Access::site);
  column(F::page_nodes, &Access::page_node);
  column(F::cpu_nodes, &Access::cpu_node);
  column(F::gaps, [](const Access& a) { return a.gap.count(); });
  column(F::first_members, &Access::first_member);
  column(F::first_threads, &Access::first_thread);
  column(F::relations, &Access::relation);
  column(F::distances, &Access::distance);
}

void Writer::flush() {
  if (definitions_) define_for_rows();
  encode_stacks();
  encode_holds(ChunkField::holds, holds_);
  encode_holds(ChunkField::lock_holds, lock_holds_);
  for (auto& [event, samples] : samples_) {
    if (!samples.empty()) encode_samples(event, samples);
    samples.clear();
  }
  for (auto& [event, verdicts] : verdicts_) {
    if (!verdicts.empty()) encode_verdicts(event, verdicts);
    verdicts.clear();
  }
  for (auto& [event, accesses] : accesses_) {
    if (!accesses.empty()) encode_accesses(event, accesses);
    accesses.clear();
  }

  ChunkHeader header{};
  chunk_marker.copy(header.marker, sizeof header.marker);
  header.length = payload_.size();
  header.payload_checksum = checksum(payload_);
  header.header_checksum =
      checksum(bytes_of(header).substr(0, offsetof(ChunkHeader, header_checksum)));
  payload_.insert(0, bytes_of(header));
  if (written_ == 0) payload_.insert(0, std::string(magic) += bytes_of(format_version));

  if (!write_all(file_.get(), payload_)) {
    const std::string cause = describe_errno();
    payload_.clear();
    std::ignore = ::ftruncate(file_.get(), off_t(written_));
    throw Error("cannot write the recording: " + cause);
  }
  written_ += payload_.size();
  payload_.clear();
}

}  // namespace jitsight::recording
