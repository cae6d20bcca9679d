#include "agent/recording_job.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/own_thread.h"
#include "agent/tlab_hooks.h"
#include "base/error.h"
#include "base/text.h"
#include "sampling/signals.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

constexpr Nanos poll_interval = 100ms, flush_interval = 500ms;
constexpr std::array tested_versions = {8, 11, 17, 21, 25};
constexpr auto jvmti_events = {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                               JVMTI_EVENT_GARBAGE_COLLECTION_START,
                               JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};

// Then the handlers keep the lookout, and the agent's threads can sleep longer.
bool samples_only_cpu(const Settings& settings) {
  return settings.events.size() == 1 && settings.wants(Event::cpu);
}

sampling::Sampler& with_hooks(sampling::Sampler& sampler, const Jvm& jvm, JNIEnv& jni,
                              const Settings& settings) {
  if (settings.wants(Event::wall)) sampler.monitors = hotspot::Monitors::resolve(jvm.structs());
  sampler.tlab_hooks = find_tlab_hooks(jvm, jni, settings);
  return sampler;
}

}  // namespace

RecordingJob::RecordingJob(Jvm& jvm, JNIEnv& jni, RecordingRequest request, const Client& client)
    : jvm_(jvm),
      settings_(std::move(request.settings)),
      path_(std::move(request.path)),
      origin_(now() + settings_.delay),
      memory_(jvm, settings_, sampling::claim_signal(settings_.signal)),
      sampler_(with_hooks(memory_.sampler(), jvm, jni, settings_)),
      access_events_(jvm, settings_, sampler_, budget_),
      tickers_(sampler_, budget_, settings_),
      jvm_events_(jvm, jni, settings_),
      wall_clock_(settings_.interval_of(Event::wall)
                      ? std::make_unique<sampling::WallClock>(sampler_)
                      : nullptr),
      threads_(sampler_, tickers_, wall_clock_.get()),
      drain_(sampler_, jvm, jvm_events_.live_objects(), std::move(request.file), origin_),
      wake_control_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_control_) throw Error("the JVM has no free file descriptor. Raise its 'ulimit -n'.");
  access_events_.take_sites_from(jvm_events_.live_objects());
  describe_process(jni, client);
  flush(false);
}

std::string_view RecordingJob::sampler_of(Event event) const {
  if (is_counter(event)) return tickers_.sees_kernel(event) ? "perf" : "perf-user-only";
  if (event == Event::cpu) return tickers_.cpu_sampler();
  if (event == Event::wall) return "wall-timer";
  return event == Event::alloc && sampler_.tlab_hooks ? "tlab-refills" : "jvmti";
}

void RecordingJob::describe_process(JNIEnv& jni, const Client& client) {
  const std::string command = jvm_.system_property(jni, "sun.java.command");
  drain_.writer().add(
      recording::Process{.pid = ::getpid(),
                         .jvm_version = jvm_.system_property(jni, "java.version"),
                         .jvm_name = jvm_.system_property(jni, "java.vm.name"),
                         .main = command.substr(0, command.find(' ')),
                         .agent_version = JITSIGHT_VERSION,
                         .started_at = read_clock(CLOCK_REALTIME) + (origin_ - now())});
  for (const EventRequest& request : settings_.events) {
    const Event event = request.event;
    recording::EventStatus status;
    status.name = request.name();
    status.interval = request.interval;
    status.unit = unit_of(event);
    status.period = request.period;
    status.sampler = sampler_of(event);
    access_events_.describe(event, tickers_, status);
    drain_.add_event(event, status);
  }
  if (std::ranges::count(tested_versions, jvm_.vm().version) == 0) {
    notify(client, "untested-version",
           "JDK " + std::to_string(jvm_.vm().version) +
               " is an untested version. jitsight is tested on 8, 11, 17, 21 and 25, so check the "
               "share of broken stacks.");
  }
  if (!tickers_.notice().empty()) notify(client, "perf-denied", tickers_.notice());
  if (!settings_.missing_counter.empty()) {
    notify(client, "counter-replaced",
           "the counter " + in_quotes(settings_.missing_counter) +
               " cannot be had here, so look-ahead picks the accesses in its place. The figures "
               "are weighted by time, and not by that counter.");
  }
}

void RecordingJob::notify(const Client& client, const std::string& code,
                          const std::string& message) {
  if (std::ranges::count(notices_given_, code) > 0) return;
  notices_given_.push_back(code);
  drain_.writer().add(recording::Notice{code, message});
  client.say(Say::notice, message);
}

void RecordingJob::start(JNIEnv& jni, Client client, std::function<void()> when_over) {
  client_ = std::move(client);
  std::unique_lock starting(mutex_);
  try {
    start_own_thread("jitsight", [self = shared_from_this(), when_over] {
      self->control();
      when_over();
      self->client_.say(self->problem_.empty() ? Say::finished : Say::error,
                        self->problem_.empty() ? self->path_ : self->problem_);
      const std::lock_guard lock(self->mutex_);
      self->over_ = true;
      self->changed_.notify_all();
    }).detach();
  } catch (const std::system_error&) {
    when_over();
    return client_.say(Say::error, "the JVM cannot start another thread. Raise its 'ulimit -u'.");
  }
  try {
    drain_thread_ = start_own_thread("jitsight drain", [this] { drain(); });
    // Here and now, so that the application's first instruction is already sampled.
    if (settings_.delay == 0ns) begin_sampling(jni);
    client_.say(Say::started);
  } catch (const std::exception& error) {
    starting.unlock();
    fail(error.what());
  }
}

void RecordingJob::begin_sampling(JNIEnv& jni) {
  process_cpu_at_start_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  sampler_.may_fault = sampling::fault_guard_is_first();
  sampling::activate(&sampler_);
  jvm_.set_events(jvmti_events, true);
  for (JavaThread& thread : jvm_.all_threads(jni))
    threads_.add_java_thread(std::move(thread), false);
  threads_.scan();
  jvm_events_.start(jni);
  sampling_ = true;
  if (const auto interval = settings_.interval_of(Event::wall)) {
    wall_thread_ = start_own_thread("jitsight wall", [this, interval] { tick_wall(*interval); });
  }
}

void RecordingJob::end_sampling(JNIEnv* jni) {
  sampling::activate(nullptr);
  {
    const std::lock_guard lock(mutex_);
    sampling_ = false;
    changed_.notify_all();
  }
  if (wall_thread_.joinable()) wall_thread_.join();
  threads_.close();
  draining_ = false;
  sampler_.sources.ring.wake();
  if (drain_thread_.joinable()) drain_thread_.join();
  jvm_.set_events(jvmti_events, false);
  if (!jni) return;
  jvm_events_.stop(*jni);
  if (drained_ && settings_.wants(Event::live)) finish_with_live_objects(*jni);
  jvm_events_.release_objects(*jni);
  threads_.refresh_java_names(jvm_, *jni);
  // Also when the JVM exits, which would otherwise wait 300 ms for this thread.
  jvm_.detach_own_thread();
}

// All else is in the file by now, however long the collection takes.
void RecordingJob::finish_with_live_objects(JNIEnv& jni) {
  try {
    drain_.add_live_samples(jvm_events_.find_live_samples(jni, stop_reason_ == Reason::jvm_exit));
    if (jvm_events_.live_objects()->was_thinned()) {
      notify(client_, "live-thinned",
             "live sampled more objects than its table holds, so some stand for others too. The "
             "estimates are coarser, but not biased. A longer period, such as live@4m, avoids it.");
    }
    flush(true);
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::control() {
  CpuMeter meter(agent_cpu_nanos_);
  { const std::lock_guard wait_for_start(mutex_); }
  JNIEnv* jni = jvm_.attach_own_thread("jitsight");
  try {
    if (!jni) throw Error("the JVM did not accept the agent's thread. It may be out of memory.");
    if (!sampling_ && wait_until(origin_)) begin_sampling(*jni);
    const Nanos end = settings_.duration ? origin_ + *settings_.duration : Nanos::max();
    // A program that has renamed a thread is likely to do so again.
    Nanos last_rename = now();
    const auto pause = [&] {
      return samples_only_cpu(settings_) && now() > last_rename + 5s ? 500ms : poll_interval;
    };
    while (now() < end && wait_until(std::min(end, now() + pause()))) {
      if (threads_.refresh_java_names(jvm_, *jni)) last_rename = now();
      jvm_events_.look_after(*jni);
      meter.update();
    }
  } catch (const std::exception& error) {
    fail(error.what());
  }
  end_sampling(jni);
}

// False as soon as the recording is to stop.
bool RecordingJob::wait_until(Nanos time) {
  while (stop_reason_ == Reason::none && now() < time) {
    const auto& channel = client_.channel();
    std::array<pollfd, 2> sources{{{wake_control_.get(), POLLIN, 0},
                                   {channel && !client_has_gone_ ? channel->fd() : -1, POLLIN, 0}}};
    const timespec left = to_timespec(std::max(time - now(), 0ns));
    if (::ppoll(sources.data(), sources.size(), &left, nullptr) <= 0 || !sources[1].revents)
      continue;
    const auto message = channel->receive(0ns);
    client_has_gone_ = !message;
    if (message ? message->kind == Say::stop : !settings_.detach) request_stop(Reason::asked);
  }
  return stop_reason_ == Reason::none;
}

void RecordingJob::request_stop(Reason reason) {
  if (stop_reason_ != Reason::jvm_exit) stop_reason_ = reason;
  ::eventfd_write(wake_control_.get(), 1);
}

void RecordingJob::fail(std::string_view problem) {
  const std::lock_guard lock(mutex_);
  if (problem_.empty()) problem_ = problem;
  request_stop(Reason::asked);
}

bool RecordingJob::stop(Reason reason, Nanos patience) {
  // For a collection of the whole heap. One that began before an exit may never end.
  if (settings_.wants(Event::live) && stop_reason_ == Reason::none) patience += 60s;
  request_stop(reason);
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return over_; });
}

void RecordingJob::drain() {
  CpuMeter meter(agent_cpu_nanos_);
  try {
    bool is_calm = false;
    for (Nanos flush_due = now() + flush_interval; draining_;) {
      // A JVM that has just started keeps adding threads.
      const bool early = sampling_ && now() < origin_ + 1s;
      sampler_.sources.ring.wait(early     ? poll_interval / 5
                                 : is_calm ? std::max(flush_due - now(), 0ns)
                                           : poll_interval);
      sampler_.sources.tables.begin_era();
      drain_.read_ring();
      is_calm = sampling_ && !threads_.scan() && samples_only_cpu(settings_);
      watch_handlers();
      if (draining_ && (now() >= flush_due || drain_.writer().pending_bytes() > 1 << 20)) {
        flush_due = now() + flush_interval;
        meter.update();
        flush(false);
      }
    }
    drain_.read_ring();
    meter.update();
    flush(!settings_.wants(Event::live));
    drained_ = true;
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::watch_handlers() {
  if (const auto notice = jvm_events_.notice()) notify(client_, notice->code, notice->message);
  sampler_.may_fault = sampling::fault_guard_is_first();
  if (!sampling::still_handles(sampler_.signal) && !std::exchange(lost_signal_, true)) {
    const std::string problem = "other code in the JVM took over " + signal_name(sampler_.signal) +
                                ", so the recording stops here. Choose another with --signal.";
    drain_.writer().add(recording::Notice{"signal-taken", problem});
    fail(problem);
  }
  for (const auto& [code, message] : access_events_.notices()) notify(client_, code, message);
  if (threads_.unsampled_threads() > 0) {
    notify(client_, "threads-not-sampled",
           "some threads are not sampled: the system refused them a timer, there are more than "
           "65,535, or perf events that have no timer to fall back on have used up the agent's 256 "
           "descriptors. Raise the JVM's 'ulimit -i', or name fewer perf events.");
  }
}

void RecordingJob::flush(bool finished) {
  for (const recording::Thread& thread : threads_.take_new_names()) drain_.writer().add(thread);
  const Nanos cpu_before = process_cpu_at_start_;
  drain_.flush(
      {.time = std::max(now() - origin_, 0ns),
       .process_cpu = cpu_before == 0ns ? 0ns : read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_before,
       .agent_cpu = Nanos(agent_cpu_nanos_),
       .handler_time = Nanos(sampler_.counters.handler_nanos),
       .signals = sampler_.counters.signals,
       .finished = finished},
      stop_reason_ == Reason::jvm_exit);
  client_.say(Say::progress,
              std::to_string(drain_.samples()) + " " + std::to_string(drain_.lost()));
}

void RecordingJob::tick_wall(Nanos interval) {
  CpuMeter meter(agent_cpu_nanos_);
  try {
    for (Nanos due = now() + interval / 2;; meter.update()) {
      {
        std::unique_lock lock(mutex_);
        if (changed_.wait_for(lock, due - now(), [&] { return !sampling_; })) return;
      }
      const std::int64_t ticks = 1 + std::max(now() - due, 0ns) / interval;
      due += ticks * interval;
      threads_.tick_wall(ticks);
    }
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::thread_started(JNIEnv& jni, jthread thread) {
  if (auto described = jvm_.describe(jni, thread))
    threads_.add_java_thread(std::move(*described), true);
}

void RecordingJob::paused(Nanos start, Nanos end) {
  sampler_.sources.tables.begin_era();
  if (LiveObjects* live = jvm_events_.live_objects()) live->note_collection();
  access_events_.note_pause();
  const sampling::PauseMessage pause{start, end};
  sampler_.sources.ring.write(sampling::MessageKind::pause, {sampling::bytes_of(pause)});
}

}  // namespace jitsight::agent
