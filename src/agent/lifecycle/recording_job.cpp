#include "agent/lifecycle/recording_job.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <future>

#include "agent/core/own_thread.h"
#include "agent/jvm/known_faults.h"
#include "agent/jvm/safe_memory.h"
#include "agent/signal/signals.h"
#include "base/error.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto jvmti_events = {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
                               JVMTI_EVENT_GARBAGE_COLLECTION_START,
                               JVMTI_EVENT_GARBAGE_COLLECTION_FINISH};

sampling::Sampler& with_layouts(sampling::Sampler& sampler, const Jvm& jvm) {
  sampler.monitors = hotspot::Monitors::resolve(jvm.structs());
  try {
    sampler.thread_objects.emplace(with_safe_memory([&](const Memory& memory) {
      return hotspot::ThreadObjects::read(memory, jvm.structs(), jvm.vm());
    }));
    sampler.sources.objects = &sampler.thread_objects->objects;
  } catch (const Error&) {
    // Names then come from JVMTI, a moment late, and only a monitor's holder is known.
  }
  return sampler;
}

}  // namespace

RecordingJob::RecordingJob(Jvm& jvm, JNIEnv& jni, RecordingRequest request, const Client& client)
    : jvm_(jvm),
      settings_(std::move(request.settings)),
      origin_(now() + settings_.delay),
      memory_(jvm, settings_, sampling::claim_signal(settings_.signal)),
      sampler_(with_layouts(memory_.sampler(), jvm)),
      shared_{jvm,
              settings_,
              sampler_,
              request.is_at_launch,
              origin_,
              [this] { return memory_.resident_bytes(); },
              [this](auto problem) { fail(problem); },
              [this](auto notice) { client_.send(MessageType::notice, notice); }},
      wake_control_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wake_control_) throw Error("the JVM has no free file descriptor. Raise its 'ulimit -n'.");
  engines_ = make_engines(shared_, jni);
  shared_.tickers.emplace(sampler_, shared_.budget, settings_);
  std::vector<Decoder*> decoders;
  for (const auto& engine : engines_) {
    engine->prepare(jni, client);
    decoders.push_back(engine.get());
  }
  shared_.threads.emplace(sampler_, *shared_.tickers, settings_.interval_of(Event::wall));
  shared_.drain.emplace(sampler_, jvm, *shared_.threads, std::move(decoders), settings_.limits,
                        std::move(request.file), origin_);
  if (settings_.limits.rotate) rotation_.emplace(settings_, std::move(request.own_series), origin_);
  status_.needs_command = client.channel() && !settings_.detach;
  note_file();
  describe_process(jni, client);
  // For reports only: it changes nothing about the recording.
  if (const auto fault = fault_in_debug_records(jvm, jni))
    shared_.drain->summary().add_notice(*fault);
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
    client_.send(MessageType::started);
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
  shared_.threads->scan();
  for (const bool is_last : {false, true}) {
    for (const auto& engine : engines_) {
      if (engine->starts_last() == is_last) engine->start(jni);
    }
  }
  sampling_ = true;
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
    CpuMeter meter(shared_.agent_cpu_nanos);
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
    client_.send(problem_.empty() ? MessageType::finished : MessageType::error,
                 problem_.empty() ? path_ : problem_);
  });
  const std::lock_guard lock(mutex_);
  over_ = true;
  changed_.notify_all();
}

void RecordingJob::end_sampling(JNIEnv& jni) noexcept {
  sampling_ = false;
  for (const auto& engine : engines_) attempt([&] { engine->stop_sampling(jni); });
  sampling::activate(nullptr);
  attempt([&] { shared_.threads->close(); });
  draining_ = false;
  sampler_.sources.ring.wake();
  if (drain_thread_.joinable()) drain_thread_.join();
  jvm_.set_events(jvmti_events, false);
  for (const auto& engine : engines_) attempt([&] { engine->stop(jni); });
  if (drained_ && ends_file_slowly()) {
    // All else is in the file by now, however long this takes.
    attempt([&] {
      end_file(jni, FileEnd::stop);
      write_file_end();
    });
  }
  for (const auto& engine : engines_) attempt([&] { engine->release(jni); });
  attempt([&] { shared_.threads->refresh_java_names(jvm_, jni); });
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
  Fd next_file = rotation_->next_file(client_);
  if (!next_file) return;
  collecting_ = true;
  end_file(jni, FileEnd::rotation);
  collecting_ = false;
  std::unique_lock lock(mutex_);
  next_file_ = std::move(next_file);
  rotating_ = true;
  sampler_.sources.ring.wake();
  changed_.wait(lock, [&] { return !rotating_ || !problem_.empty(); });
  rotation_->rotated();
}

void RecordingJob::end_file(JNIEnv& jni, FileEnd end) {
  for (const auto& engine : engines_) {
    if (engine->ends_file_slowly()) engine->end_file(jni, end, stop_reason_ == Reason::jvm_exit);
  }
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
    return handlers_run_periodic_checks() && !follows_names ? 500ms : poll_interval;
  };
  const auto next_file_due = [&] { return rotation_ ? rotation_->due() : end; };
  const auto poll_engines = [&] {
    for (const auto& engine : engines_) engine->poll(jni);
  };
  if (sampling_) poll_engines();
  while (now() < end && wait_until(std::min({end, now() + pause(), next_file_due()}))) {
    if (shared_.threads->refresh_java_names(jvm_, jni)) last_rename = now();
    poll_engines();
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
    if (sources[1].revents) read_client_message();
  }
  return stop_reason_ == Reason::none;
}

void RecordingJob::read_client_message() {
  auto message = client_.channel()->receive(0ns);
  client_has_gone_ = !message;
  if (message ? message->kind == MessageType::stop : !settings_.detach)
    return request_stop(Reason::asked);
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

bool RecordingJob::stop(Reason reason, Nanos timeout) {
  // For a collection of the whole heap. One that began before an exit may never end.
  if (ends_file_slowly() && stop_reason_ == Reason::none &&
      !(collecting_ && reason == Reason::jvm_exit))
    timeout += 60s;
  request_stop(reason);
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [&] { return over_; });
}

void RecordingJob::thread_started(JNIEnv& jni, jthread thread) {
  auto described = jvm_.describe(jni, thread);
  if (!described) return;
  for (const auto& engine : engines_) engine->thread_started(jni, described->name);
  add_java_thread(jni, std::move(*described), true);
}

void RecordingJob::add_java_thread(JNIEnv& jni, JavaThread thread, bool is_current) {
  if (!shared_.has_virtual_threads && jvm_.serves_virtual_threads(jni, thread)) {
    shared_.has_virtual_threads = true;
    ::eventfd_write(wake_control_.get(), 1);
  }
  shared_.threads->add_java_thread(std::move(thread), is_current);
}

void RecordingJob::paused(Nanos start, Nanos end) {
  sampler_.sources.tables.begin_epoch();
  for (const auto& engine : engines_) engine->gc_finished();
  const sampling::PauseMessage pause{start, end};
  sampler_.sources.ring.write(sampling::MessageKind::pause, {sampling::bytes_of(pause)});
}

}  // namespace jitsight::agent
