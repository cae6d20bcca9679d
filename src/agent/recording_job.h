// One recording, from its start to its last chunk. It has up to three threads. The control thread
// is the only one that calls into the JVM, so a long pause holds up neither sampling nor the file.
// What the drain thread does is in recording_job_drain.cpp.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>

#include "agent/access_events.h"
#include "agent/client.h"
#include "agent/cpu_limit.h"
#include "agent/drain.h"
#include "agent/jvm_events.h"
#include "agent/own_thread.h"
#include "agent/rotation.h"
#include "agent/sampler_memory.h"
#include "agent/status_file.h"
#include "agent/thread_table.h"
#include "base/agent_status.h"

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
  bool stop(Reason reason, Nanos patience);

  void thread_started(JNIEnv& jni, jthread thread);
  void thread_ending() { threads_.remove_current_thread(); }
  void paused(Nanos start, Nanos end);

  std::string path();

 private:
  static constexpr Nanos poll_interval = std::chrono::milliseconds(100);

  // What the control thread hands to the drain thread, to end one file and begin the next.
  struct Turn {
    Fd next_file;
    std::optional<LiveReport> live{};
  };

  // Those that a bound has left out of the recording so far.
  struct LeftOut {
    std::uint64_t codes = 0, thread_names = 0, stub_names = 0;
  };

  // Then the agent's threads can sleep longer. The other events give them work of their own.
  bool handlers_keep_lookout() const {
    return std::ranges::all_of(settings_.events, [](const EventRequest& request) {
      return request.event == Event::cpu || std::ranges::count(waste_events, request.event) > 0;
    });
  }

  std::string_view sampler_of(Event event) const;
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
  void hear_client();
  void rotate(JNIEnv& jni);
  FileEnd file_end(bool is_last) const;
  void finish_with_live_objects(JNIEnv& jni);
  void leave_status();
  void tick_wall(Nanos interval);

  void drain();
  void note_virtual_threads();
  void watch_handlers();
  void watch_bounds();
  void stop_because(const std::string& code, const std::string& problem);
  void add_live_samples(const LiveReport& live);
  void turn_over();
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
  sampling::DescriptorBudget budget_;
  AccessEvents access_events_;
  sampling::Tickers tickers_;
  JvmEvents jvm_events_;
  std::unique_ptr<sampling::WallClock> wall_clock_;
  ThreadTable threads_;
  Drain drain_;
  std::optional<Rotation> rotation_;
  Client client_;
  bool client_has_gone_ = false, drained_ = false, said_ended_early_ = false;
  Nanos flushed_at_{};
  LeftOut left_out_before_;  // This file.
  AgentStatus status_;
  std::optional<JobMark> mark_{recording_mark};
  std::optional<CpuLimit> cpu_limit_;  // For the thread that writes.

  std::thread drain_thread_, wall_thread_;
  const Fd wake_control_;
  std::atomic<bool> sampling_ = false, draining_ = true, turning_ = false, collecting_ = false;
  std::atomic<bool> has_virtual_threads_ = false;
  std::atomic<Reason> stop_reason_ = Reason::none;
  std::atomic<Nanos> process_cpu_at_start_{};
  std::atomic<std::int64_t> agent_cpu_nanos_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string path_, problem_;
  Turn turn_;
  bool over_ = false;
};

}  // namespace jitsight::agent
