// The side of a RecordingJob that writes: mostly the drain thread, and another before and after it.
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/own_thread.h"
#include "agent/recording_job.h"
#include "base/amount.h"
#include "base/text.h"
#include "sampling/signals.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos flush_interval = 500ms;

// A little short of what the reader takes.
constexpr std::size_t largest_file = std::size_t{4000} << 20;

// Under a cap on the disk, a burst of samples goes into several files.
void read_what_fits(Drain& drain, sampling::Ring& ring, const std::optional<Rotation>& rotation) {
  if (rotation && rotation->is_full()) return;
  if (rotation) ring.limit_next_read(rotation->file_limit() / 4);
  drain.read_ring();
}

}  // namespace

std::string_view RecordingJob::sampler_of(Event event) const {
  if (is_counter(event)) return tickers_.sees_kernel(event) ? "perf" : "perf-user-only";
  if (event == Event::cpu) return tickers_.cpu_sampler();
  if (event == Event::wall) return "wall-timer";
  return event == Event::alloc && sampler_.tlab_hooks ? "tlab-refills" : "jvmti";
}

void RecordingJob::describe_process(JNIEnv& jni, const Client& client) {
  const std::string command = jvm_.system_property(jni, "sun.java.command");
  const Nanos started_at = read_clock(CLOCK_REALTIME) + (origin_ - now());
  drain_.summary().describe({.pid = ::getpid(),
                             .jvm_version = jvm_.system_property(jni, "java.version"),
                             .jvm_name = jvm_.system_property(jni, "java.vm.name"),
                             .main = command.substr(0, command.find(' ')),
                             .agent_version = JITSIGHT_VERSION,
                             .started_at = started_at,
                             .series_started_at = rotation_ ? started_at : 0ns});
  for (const EventRequest& request : settings_.events) {
    const Event event = request.event;
    recording::EventStatus status;
    status.name = request.name();
    status.interval = request.interval;
    status.unit = unit_of(event);
    status.period = request.period;
    status.sampler = sampler_of(event);
    access_events_.describe(event, tickers_, status);
    drain_.summary().add_event(event, status);
    status_.events += request.spelling() + " ";
  }
  if (std::ranges::count(hotspot::tested_versions, jvm_.vm().version) == 0) {
    notify(client, "untested-version",
           "JDK " + std::to_string(jvm_.vm().version) +
               " is an untested version. jitsight is tested on " + hotspot::tested_versions_text +
               ", so check the share of broken stacks.");
  }
  if (!tickers_.notice().empty()) notify(client, "perf-denied", tickers_.notice());
  if (!sampler_.timers_see_kernel && settings_.wants(Event::cpu)) {
    drain_.summary().add_notice(
        {"kernel-time-unplaced",
         "before Linux 5.10 a thread cannot be sampled in the kernel without cutting its system "
         "calls short. So that time is counted for each thread, under [unknown]."});
  }
  if (!settings_.missing_counter.empty()) {
    notify(client, "counter-replaced",
           "the counter " + in_quotes(settings_.missing_counter) +
               " cannot be had here, so look-ahead picks the accesses in its place. The figures "
               "are weighted by time, and not by that counter.");
  }
}

void RecordingJob::notify(const Client& client, const std::string& code,
                          const std::string& message) {
  if (drain_.summary().add_notice({code, message})) client.say(Say::notice, message);
}

// The file still gets its end.
void RecordingJob::stop_because(const std::string& code, const std::string& problem) {
  if (drain_.summary().add_notice({code, problem})) fail(problem);
}

void RecordingJob::drain() {
  CpuMeter meter(agent_cpu_nanos_);
  try {
    bool is_calm = false;
    for (Nanos flush_due = now() + flush_interval; draining_;) {
      // A JVM that has just started keeps adding threads.
      const bool early = sampling_ && now() < origin_ + 1s;
      if (!sampler_.sources.ring.has_backlog() || (rotation_ && rotation_->is_full())) {
        sampler_.sources.ring.wait(early     ? poll_interval / 5
                                   : is_calm ? std::max(flush_due - now(), 0ns)
                                             : poll_interval);
      }
      sampler_.sources.tables.begin_era();
      read_what_fits(drain_, sampler_.sources.ring, rotation_);
      if (sampling_) {
        threads_.scan();
        threads_.look_at_lock_waits(false);
        if (!cpu_limit_ && settings_.wants(Event::wall)) cpu_limit_.emplace();
      }
      is_calm = sampling_ && handlers_keep_lookout();
      watch_handlers();
      if (draining_ && (now() >= flush_due || drain_.has_enough_for_a_chunk())) {
        flush_due = now() + flush_interval;
        meter.update();
        flush(false);
        watch_bounds();
      }
      if (turning_) {
        meter.update();
        turn_over();
      }
    }
    drain_.read_ring();
    note_virtual_threads();
    drain_.write_last_symbols();  // So that their time is in the totals.
    meter.update();
    flush(!settings_.wants(Event::live));
    drained_ = true;
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::note_virtual_threads() {
  if (!has_virtual_threads_ || !(settings_.wants(Event::wall) || settings_.wants(Event::lock)))
    return;
  drain_.summary().add_notice(
      {"virtual-waits-missing",
       "This program uses virtual threads, and their waits are missing: wall sees a virtual thread "
       "only while it is on a carrier, and lock only its finished waits for a monitor. A carrier "
       "whose virtual threads all wait shows as idle. 'jcmd PID Thread.dump_to_file FILE' lists "
       "where they wait."});
}

void RecordingJob::watch_handlers() {
  note_virtual_threads();
  if (const auto notice = jvm_events_.notice()) notify(client_, notice->code, notice->message);
  sampler_.may_fault = sampling::fault_guard_is_first();
  if (!sampling::still_handles(sampler_.signal)) {
    stop_because("signal-taken",
                 "other code in the JVM took over " + signal_name(sampler_.signal) +
                     ", so the recording stops here. Choose another with --signal.");
  }
  if (tickers_.uses_traps() && !sampling::still_handles(SIGTRAP)) {
    stop_because("signal-taken",
                 "other code in the JVM took over SIGTRAP, so the recording stops here. Add :u to "
                 "the perf events, to count in user code only.");
  }
  for (const auto& [code, message] : access_events_.notices()) notify(client_, code, message);
  if (threads_.unsampled_threads() > 0) {
    notify(client_, "threads-not-sampled",
           "some threads are not sampled: the system refused them a timer, there are more than "
           "65,535, or perf events that have no timer to fall back on have used up the agent's 256 "
           "descriptors. Raise the JVM's 'ulimit -i', or name fewer perf events.");
  }
}

void RecordingJob::watch_bounds() {
  if (status_.memory > settings_.limits.max_memory) {
    stop_because("memory-cap", "the agent has reached its cap of " +
                                   format_size(settings_.limits.max_memory) +
                                   " of memory, so the recording stops here. Raise --max-memory, "
                                   "or record fewer events.");
  }
  if (drain_.writer().file_bytes() > largest_file) {
    stop_because("file-full",
                 "the file has reached the 4 GiB that a report can read, so the recording stops "
                 "here. Record with --rotate.");
  }
}

void RecordingJob::add_live_samples(const LiveReport& live) {
  drain_.add_live_samples(live.samples);
  drain_.summary().set_live_counts(live.counts);
  if (!live.is_thinned) return;
  notify(client_, "live-thinned",
         "live sampled more objects than its table holds, so some stand for others too. The "
         "estimates are coarser, but not biased. A longer period, such as live@4m, avoids it.");
}

// Sampling goes on meanwhile. What this leaves in the ring, or comes later, is the next file's.
void RecordingJob::turn_over() {
  Turn turn = std::exchange(turn_, {});
  threads_.settle_wall();
  threads_.look_at_lock_waits(true);
  read_what_fits(drain_, sampler_.sources.ring, rotation_);
  if (turn.live) add_live_samples(*turn.live);
  if (rotation_->has_ended_early() && !std::exchange(said_ended_early_, true)) {
    client_.say(Say::notice,
                "files end before their time when they reach an eighth of --keep, or 1 GiB.");
  }
  flush(true);

  drain_.begin_file(std::move(turn.next_file), std::max(flushed_at_, origin_));
  threads_.name_all_again();
  note_file();
  flush(false);
  const std::lock_guard lock(mutex_);
  turning_ = false;
  changed_.notify_all();
}

void RecordingJob::note_file() {
  status_.file = read_link("/proc/self/fd/" + std::to_string(drain_.writer().file()));
  ++status_.files;
  const std::lock_guard lock(mutex_);
  path_ = status_.file;
}

RecordingJob::LeftOut RecordingJob::left_out() const {
  return {drain_.code_left_out(), threads_.names_left_out(), jvm_.stub_names().left_out()};
}

void RecordingJob::note_left_out() {
  const LeftOut total = left_out(), before = std::exchange(left_out_before_, total);
  std::string list;
  const auto add = [&](std::uint64_t count, const char* what) {
    if (count > 0) list += (list.empty() ? "" : ", ") + (what + std::to_string(count));
  };
  add(total.codes - before.codes, "compiled methods without their machine code: ");
  add(total.thread_names - before.thread_names, "threads without a name: ");
  add(total.stub_names - before.stub_names, "stubs without a name of their own: ");
  if (list.empty()) return;
  drain_.writer().add(recording::Notice{
      "left-out", "the agent left out some detail, and no samples, to stay within its bounds (" +
                      list + "). Under --keep, a larger size leaves more room for code."});
}

void RecordingJob::update_status() {
  const Limits& limits = settings_.limits;
  const LeftOut left = left_out();
  status_.elapsed = now() - origin_;
  status_.duration = settings_.duration.value_or(0ns);
  status_.rotate = limits.rotate.value_or(0ns);
  status_.keep = limits.keep.value_or(0);
  status_.updated_at = read_clock(CLOCK_REALTIME);
  status_.samples = drain_.samples();
  status_.lost = drain_.lost();
  status_.dropped = left.codes + left.thread_names + left.stub_names;
  status_.memory = own_heap_bytes() + memory_.resident_bytes();
  status_.max_memory = limits.max_memory;
  post_status(status_);
}

void RecordingJob::flush(bool finished) {
  if (finished) note_left_out();
  for (const recording::Thread& thread : threads_.take_new_names()) drain_.writer().add(thread);
  flushed_at_ = now();
  const Nanos cpu_before = process_cpu_at_start_;
  // In this order, because a handler counts in the other.
  const std::uint64_t timer_signals = sampler_.counters.timer_signals,
                      signals = sampler_.counters.signals;
  const CpuLimit::Periods periods = cpu_limit_ ? cpu_limit_->periods() : CpuLimit::Periods{};
  drain_.flush(
      {.time = std::max(flushed_at_ - origin_, 0ns),
       .process_cpu = cpu_before == 0ns ? 0ns : read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before,
       .agent_cpu = Nanos(agent_cpu_nanos_),
       .handler_time = Nanos(sampler_.counters.handler_nanos),
       .signals = signals,
       .finished = finished,
       .timer_signals = timer_signals,
       .silent_ticks = sampler_.counters.kernel_ring_ticks,
       .watchpoint_time = access_events_.watchpoint_time(signals - timer_signals),
       .cpu_periods = periods.all,
       .throttled_periods = periods.throttled,
       .discarded_codes = drain_.code_discarded()});
  client_.say(Say::progress,
              std::to_string(drain_.samples()) + " " + std::to_string(drain_.lost()));
  update_status();
  if (rotation_ && rotation_->look_at(drain_.writer().file()))
    ::eventfd_write(wake_control_.get(), 1);
}

}  // namespace jitsight::agent
