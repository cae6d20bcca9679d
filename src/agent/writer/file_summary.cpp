#include "agent/writer/file_summary.h"

#include "agent/events/access/watches.h"

namespace jitsight::agent {

void FileSummary::describe(recording::Process process) {
  process_ = std::move(process);
  writer_.add(process_);
}

void FileSummary::add_event(Event event, const recording::EventStatus& status) {
  write(events_.emplace_back(Recorded{event, status, {}}));
}

const std::string* FileSummary::name_of(Event event) const {
  const auto found = std::ranges::find(events_, event, &Recorded::event);
  return found == events_.end() ? nullptr : &found->total.name;
}

void FileSummary::update_events(const std::function<void(Event, recording::EventStatus&)>& update) {
  for (Recorded& recorded : events_) {
    const recording::EventStatus written = recorded.total;
    update(recorded.event, recorded.total);
    if (recorded.total != written) write(recorded);
  }
}

bool FileSummary::add_notice(recording::Notice notice) {
  if (std::ranges::count(notices_, notice.code, &recording::Notice::code) > 0) return false;
  writer_.add(notices_.emplace_back(std::move(notice)));
  return true;
}

void FileSummary::write(const Recorded& recorded) {
  recording::EventStatus status = recorded.total;
  status.lost -= recorded.before.lost;
  // The counts of ticks and watches are running sums, so a later file gets only its own part.
  for (recording::Count& count : status.counts) {
    const auto& before = recorded.before.counts;
    const auto earlier = std::ranges::find(before, count.name, &recording::Count::name);
    if (earlier != before.end() && std::ranges::count(sampling::count_names, count.name) > 0)
      count.value -= earlier->value;
  }
  writer_.add(status);
}

void FileSummary::write_totals(const recording::Progress& totals) {
  totals_ = totals;
  writer_.add(recording::Progress{
      .time = totals.time - before_.time,
      .process_cpu = totals.process_cpu - before_.process_cpu,
      .agent_cpu = totals.agent_cpu - before_.agent_cpu,
      .handler_time = totals.handler_time - before_.handler_time,
      .signals = totals.signals - before_.signals,
      .finished = totals.finished,
      .timer_signals = totals.timer_signals - before_.timer_signals,
      .silent_ticks = totals.silent_ticks - before_.silent_ticks,
      .watchpoint_time = std::max(totals.watchpoint_time - before_.watchpoint_time, Nanos{}),
      .cpu_periods = totals.cpu_periods - before_.cpu_periods,
      .throttled_periods = totals.throttled_periods - before_.throttled_periods,
      .discarded_codes = totals.discarded_codes - before_.discarded_codes,
      .code_cache_peak = totals.code_cache_peak,
      .code_cache_limit = totals.code_cache_limit});
}

void FileSummary::write_again(Nanos started_at) {
  process_.started_at = started_at;
  before_ = totals_;
  writer_.add(process_);
  for (Recorded& recorded : events_) {
    recorded.before = recorded.total;
    write(recorded);
  }
  for (const recording::Notice& notice : notices_) writer_.add(notice);
}

}  // namespace jitsight::agent
