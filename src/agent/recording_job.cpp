#include "agent/recording_job.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <future>

#include "agent/known_faults.h"
#include "agent/own_sample.h"
#include "agent/own_thread.h"
#include "agent/safe_memory.h"
#include "agent/tlab_hooks.h"
#include "base/error.h"
#include "sampling/signals.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto jvmti_events = {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                               JVMTI_EVENT_GARBAGE_COLLECTION_START,
                               JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};

sampling::Sampler& with_hooks(sampling::Sampler& sampler, const Jvm& jvm, JNIEnv& jni,
                              const Settings& settings) {
  sampler.monitors = hotspot::Monitors::resolve(jvm.structs());
  try {
    sampler.thread_objects.emplace(with_safe_memory([&](const Memory& memory) {
      return hotspot::ThreadObjects::read(memory, jvm.structs(), jvm.vm());
    }));
  } catch (const Error&) {
    // Names then come from JVMTI, a moment late, and only a monitor's holder is known.
  }
  sampler.tlab_hooks = find_tlab_hooks(jvm, jni, settings);
  return sampler;
}

}  // namespace

RecordingJob::RecordingJob(Jvm& jvm, JNIEnv& jni, RecordingRequest request, const Client& client)
    : jvm_(jvm),
      settings_(std::move(request.settings)),
      origin_(now() + settings_.delay),
      memory_(jvm, settings_, sampling::claim_signal(settings_.signal)),
      sampler_(with_hooks(memory_.sampler(), jvm, jni, settings_)),
      access_events_(jvm, settings_, sampler_, budget_),
      tickers_(sampler_, budget_, settings_),
      jvm_events_(jvm, jni, settings_, client, request.is_at_launch),
      wall_clock_(settings_.interval_of(Event::wall)
                      ? std::make_unique<sampling::WallClock>(sampler_, tickers_,
                                                              *settings_.interval_of(Event::wall))
                      : nullptr),
      threads_(sampler_, tickers_, wall_clock_.get()),
      drain_(sampler_, jvm, threads_, jvm_events_.live_objects(), settings_.limits,
             std::move(request.file), origin_),
      wake_control_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_control_) throw Error("the JVM has no free file descriptor. Raise its 'ulimit -n'.");
  access_events_.take_sites_from(jvm_events_.live_objects());
  if (settings_.limits.rotate) rotation_.emplace(settings_, std::move(request.own_series), origin_);
  status_.needs_command = client.channel() && !settings_.detach;
  note_file();
  describe_process(jni, client);
  // For reports only: it changes nothing about the recording.
  if (const auto fault = fault_in_debug_records(jvm, jni)) drain_.summary().add_notice(*fault);
  flush(false);
}

std::string RecordingJob::path() {
  const std::lock_guard lock(mutex_);
  return path_;
}

void RecordingJob::start(JNIEnv& jni, Client& client, std::function<void()> when_over) {
  std::unique_lock starting(mutex_);
  // Only a thread that the JVM has accepted can undo the hooks, so none is set before that.
  std::promise<bool> accepted;
  std::future<bool> is_accepted = accepted.get_future();
  std::thread thread;
  try {
    thread =
        start_own_thread("jitsight", [self = shared_from_this(), accepted = std::move(accepted),
                                      when_over = std::move(when_over)]() mutable {
          JNIEnv* own_jni = self->jvm_.attach_own_thread("jitsight");
          accepted.set_value(own_jni != nullptr);
          if (own_jni) self->run(*own_jni, when_over);
        });
  } catch (const std::system_error&) {
    withdraw_status();
    throw Error("the JVM cannot start another thread. Raise its 'ulimit -u'.");
  }
  if (!is_accepted.get()) {
    thread.join();
    withdraw_status();
    throw Error("the JVM did not accept the agent's thread. It may be out of memory.");
  }
  thread.detach();
  client_ = std::move(client);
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
  for (JavaThread& thread : jvm_.all_threads(jni)) add_java_thread(jni, std::move(thread), false);
  threads_.scan();
  jvm_events_.start(jni);
  if (settings_.wants(Event::lock)) threads_.start_lock_waits();
  sampling_ = true;
  if (const auto interval = settings_.interval_of(Event::wall)) {
    wall_thread_ = start_own_thread("jitsight wall", [this, interval] { tick_wall(*interval); });
  }
}

// A step that fails must not keep the later ones from switching things off.
template <typename Step>
void RecordingJob::attempt(Step step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::run(JNIEnv& jni, const std::function<void()>& when_over) noexcept {
  {
    CpuMeter meter(agent_cpu_nanos_);
    { const std::lock_guard wait_for_start(mutex_); }
    attempt([&] { control(jni, meter); });
    end_sampling(jni);
  }
  attempt([&] {
    if (rotation_) rotation_->close();
  });
  attempt([&] { leave_status(); });
  mark_.reset();
  when_over();
  attempt([&] {
    client_.say(problem_.empty() ? Say::finished : Say::error, problem_.empty() ? path_ : problem_);
  });
  const std::lock_guard lock(mutex_);
  over_ = true;
  changed_.notify_all();
}

void RecordingJob::end_sampling(JNIEnv& jni) noexcept {
  {
    const std::lock_guard lock(mutex_);
    sampling_ = false;
    changed_.notify_all();
  }
  if (wall_thread_.joinable()) wall_thread_.join();
  attempt([&] { threads_.look_at_lock_waits(true); });
  sampling::activate(nullptr);
  attempt([&] { threads_.close(); });
  draining_ = false;
  sampler_.sources.ring.wake();
  if (drain_thread_.joinable()) drain_thread_.join();
  jvm_.set_events(jvmti_events, false);
  attempt([&] { jvm_events_.stop(jni); });
  if (drained_ && settings_.wants(Event::live)) attempt([&] { finish_with_live_objects(jni); });
  attempt([&] { jvm_events_.release_objects(jni); });
  attempt([&] { threads_.refresh_java_names(jvm_, jni); });
  // Also when the JVM exits, which would otherwise wait 300 ms for this thread.
  jvm_.detach_own_thread();
}

// Where no command waits to hear why it ended, `jitsight status` can tell later.
void RecordingJob::leave_status() {
  if (problem_.empty() || status_.needs_command) return withdraw_status();
  status_.problem = problem_;
  post_status(status_);
}

void RecordingJob::rotate(JNIEnv& jni) {
  Turn turn{rotation_->next_file(client_)};
  if (!turn.next_file) return;
  if (settings_.wants(Event::live)) {
    collecting_ = true;
    turn.live = jvm_events_.find_live_objects(jni, file_end(false));
    collecting_ = false;
    jvm_events_.live_objects()->end_file(jni);
  }
  std::unique_lock lock(mutex_);
  turn_ = std::move(turn);
  turning_ = true;
  sampler_.sources.ring.wake();
  changed_.wait(lock, [&] { return !turning_ || !problem_.empty(); });
  rotation_->turned_over();
}

FileEnd RecordingJob::file_end(bool is_last) const {
  if (stop_reason_ == Reason::jvm_exit) return FileEnd::jvm_exit;
  return is_last ? FileEnd::stop : FileEnd::rotation;
}

// All else is in the file by now, however long the collection takes.
void RecordingJob::finish_with_live_objects(JNIEnv& jni) {
  add_live_samples(jvm_events_.find_live_objects(jni, file_end(true)));
  flush(true);
}

void RecordingJob::control(JNIEnv& jni, CpuMeter& meter) {
  while (!sampling_ && wait_until(origin_)) {
    if (now() >= origin_) begin_sampling(jni);
  }
  const Nanos end = settings_.duration ? origin_ + *settings_.duration : Nanos::max();
  // A program that has renamed a thread is likely to do so again.
  Nanos last_rename = now();
  const auto pause = [&] {
    const bool follows_names = !sampler_.thread_objects && now() <= last_rename + 5s;
    return handlers_keep_lookout() && !follows_names ? 500ms : poll_interval;
  };
  const auto next_file_due = [&] { return rotation_ ? rotation_->due() : end; };
  if (sampling_) jvm_events_.look_after(jni);
  while (now() < end && wait_until(std::min({end, now() + pause(), next_file_due()}))) {
    if (threads_.refresh_java_names(jvm_, jni)) last_rename = now();
    jvm_events_.look_after(jni);
    if (rotation_ && now() < end) rotate(jni);
    meter.update();
  }
}

// Returns earlier if there is news. False once the recording is to stop.
bool RecordingJob::wait_until(Nanos time) {
  const auto& channel = client_.channel();
  std::array<pollfd, 2> sources{{{wake_control_.get(), POLLIN, 0},
                                 {channel && !client_has_gone_ ? channel->fd() : -1, POLLIN, 0}}};
  const timespec left = to_timespec(std::max(time - now(), 0ns));
  if (stop_reason_ == Reason::none && ::ppoll(sources.data(), sources.size(), &left, nullptr) > 0) {
    eventfd_t wakes = 0;
    if (sources[0].revents) ::eventfd_read(wake_control_.get(), &wakes);
    if (sources[1].revents) hear_client();
  }
  return stop_reason_ == Reason::none;
}

void RecordingJob::hear_client() {
  auto message = client_.channel()->receive(0ns);
  client_has_gone_ = !message;
  if (message ? message->kind == Say::stop : !settings_.detach) return request_stop(Reason::asked);
  if (!rotation_) return;
  if (!message) throw Error("the jitsight process that made its files has gone. Record again.");
  rotation_->receive(std::move(*message));
}

void RecordingJob::request_stop(Reason reason) {
  if (stop_reason_ != Reason::jvm_exit) stop_reason_ = reason;
  ::eventfd_write(wake_control_.get(), 1);
}

void RecordingJob::fail(std::string_view problem) {
  const std::lock_guard lock(mutex_);
  if (problem_.empty()) problem_ = problem;
  changed_.notify_all();
  request_stop(Reason::asked);
}

bool RecordingJob::stop(Reason reason, Nanos patience) {
  // For a collection of the whole heap. One that began before an exit may never end.
  if (settings_.wants(Event::live) && stop_reason_ == Reason::none &&
      !(collecting_ && reason == Reason::jvm_exit))
    patience += 60s;
  request_stop(reason);
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return over_; });
}

void RecordingJob::tick_wall(Nanos interval) {
  CpuMeter meter(agent_cpu_nanos_);
  try {
    // Each tick comes at a random point of its interval, so that no period of the program's own
    // meets it in the same place each time.
    for (Nanos begin = now();; meter.update()) {
      const Nanos due = begin + Nanos(std::int64_t(random_share() * double(interval.count())));
      {
        std::unique_lock lock(mutex_);
        if (changed_.wait_for(lock, due - now(), [&] { return !sampling_; })) return;
      }
      const std::int64_t ticks = 1 + std::max(now() - due, 0ns) / interval;
      begin += ticks * interval;
      threads_.tick_wall(ticks);
    }
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

void RecordingJob::thread_started(JNIEnv& jni, jthread thread) {
  auto described = jvm_.describe(jni, thread);
  if (!described) return;
  jvm_events_.thread_started(jni, described->name);
  add_java_thread(jni, std::move(*described), true);
}

void RecordingJob::add_java_thread(JNIEnv& jni, JavaThread thread, bool is_current) {
  if (!has_virtual_threads_ && jvm_.serves_virtual_threads(jni, thread))
    has_virtual_threads_ = true;
  threads_.add_java_thread(std::move(thread), is_current);
}

void RecordingJob::paused(Nanos start, Nanos end) {
  sampler_.sources.tables.begin_era();
  if (LiveObjects* live = jvm_events_.live_objects()) live->note_collection();
  access_events_.note_pause();
  const sampling::PauseMessage pause{start, end};
  sampler_.sources.ring.write(sampling::MessageKind::pause, {sampling::bytes_of(pause)});
}

}  // namespace jitsight::agent
