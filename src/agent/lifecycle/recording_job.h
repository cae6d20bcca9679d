// One recording, from its start to its last chunk. It has up to three threads. The control thread
// is the only one that calls into the JVM, so a long pause holds up neither sampling nor the file.
// What the drain thread does is in recording_job_drain.cpp.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>

#include "agent/core/client.h"
#include "agent/core/own_thread.h"
#include "agent/core/status_file.h"
#include "agent/lifecycle/engine.h"
#include "agent/lifecycle/rotation.h"
#include "agent/lifecycle/sampler_memory.h"
#include "protocol/agent_status.h"

namespace jitsight::agent {

struct RecordingRequest {
  Settings settings;
  Fd file;
  std::optional<Series> own_series;  // If it rotates, and no command makes the files.
  bool is_at_launch = false;
};

class RecordingJob : public std::enable_shared_from_this<RecordingJob> {
 public:
  // Throws if something is missing. Samples nothing yet.
  RecordingJob(Jvm& jvm, JNIEnv& jni, RecordingRequest request, const Client& client);

  // `when_over` is called on another thread, once the file is whole and nothing is left running.
  // It takes over `client`, unless it throws.
  void start(JNIEnv& jni, Client& client, std::function<void()> when_over);

  enum class Reason : std::uint8_t { none, asked, jvm_exit };

  // False if it did not finish in that time.
  bool stop(Reason reason, Nanos timeout);

  void thread_started(JNIEnv& jni, jthread thread);
  void thread_ending() { shared_.threads->remove_current_thread(); }
  void paused(Nanos start, Nanos end);

  std::string path();

 private:
  static constexpr Nanos poll_interval = std::chrono::milliseconds(100);

  // Those that a bound has left out of the recording so far.
  struct LeftOut {
    std::uint64_t codes = 0, thread_names = 0, stub_names = 0;
  };

  // Then the agent's threads can sleep longer. The other events give them work of their own.
  bool handlers_run_periodic_checks() const {
    return std::ranges::all_of(settings_.events, [](const EventRequest& request) {
      return request.event == Event::cpu || std::ranges::count(waste_events, request.event) > 0;
    });
  }

  void report_notices(const Client& client);
  void describe_event(Event event, recording::EventStatus& status);
  bool ends_file_slowly() const { return std::ranges::any_of(engines_, &Engine::ends_file_slowly); }
  void describe_process(JNIEnv& jni, const Client& client);
  void notify(const Client& client, const std::string& code, const std::string& message);
  void request_stop(Reason reason);
  void fail(std::string_view problem);

  template <typename Step>
  void attempt(Step step) noexcept;
  void run(JNIEnv& jni, const std::function<void()>& when_over) noexcept;
  void control(JNIEnv& jni, CpuMeter& meter);
  bool wait_until(Nanos time);
  void begin_sampling(JNIEnv& jni);
  void add_java_thread(JNIEnv& jni, JavaThread thread, bool is_current);
  void end_sampling(JNIEnv& jni) noexcept;
  void read_client_message();
  void rotate(JNIEnv& jni);
  void end_file(JNIEnv& jni, FileEnd end);
  void leave_status();

  void drain();
  void watch_handlers();
  void watch_bounds();
  void stop_because(const std::string& code, const std::string& problem);
  void write_file_end();
  void rotate_file();
  void note_file();
  void flush(bool finished);
  void note_left_out();
  LeftOut left_out() const;
  void update_status();

  Jvm& jvm_;
  const Settings settings_;
  const Nanos origin_;
  SamplerMemory memory_;
  sampling::Sampler& sampler_;
  Engines engines_;  // They own some of what `shared_` points to.
  Recording shared_;
  std::optional<Rotation> rotation_;
  Client client_;
  bool client_has_gone_ = false, drained_ = false, said_ended_early_ = false;
  Nanos flushed_at_{};
  LeftOut left_out_before_;  // This file.
  AgentStatus status_;
  std::optional<JobMark> mark_{recording_mark};

  std::thread drain_thread_;
  const Fd wake_control_;
  std::atomic<bool> sampling_ = false, draining_ = true, rotating_ = false, collecting_ = false;
  std::atomic<Reason> stop_reason_ = Reason::none;
  std::atomic<Nanos> process_cpu_at_start_{};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string path_, problem_;
  Fd next_file_;  // From the control thread to the drain thread.
  bool over_ = false;
};

}  // namespace jitsight::agent
