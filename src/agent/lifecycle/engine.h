// The agent's side of one family of events. Each folder NAME in agent/events has an engine.cpp that
// defines make_NAME_engine, and CMake lists those. It returns null if the settings need no such
// engine, and throws if the JVM or the machine is unfit.
#pragma once

#include <functional>
#include <memory>

#include "agent/core/client.h"
#include "agent/lifecycle/thread_table.h"
#include "agent/writer/drain.h"

namespace jitsight::agent {

class LiveObjects;

// What the engines of one recording share.
struct Recording {
  Jvm& jvm;
  const Settings& settings;
  sampling::Sampler& sampler;
  bool is_at_launch;
  Nanos origin;                                        // Of the first file.
  std::function<std::size_t()> own_mapped_bytes;       // Those that are resident, without its heap.
  std::function<void(std::string_view problem)> fail;  // Stops the recording.
  std::function<void(std::string_view notice)> tell;   // The user, from `Engine::start` on.

  sampling::DescriptorBudget budget{};
  std::atomic<std::int64_t> agent_cpu_nanos = 0;
  std::atomic<bool> has_virtual_threads = false;  // The engines are polled as soon as it is set.
  LiveObjects* live = nullptr;                    // Null unless an engine tracks objects.

  std::optional<sampling::Tickers> tickers{};  // From `Engine::prepare` on.
  std::optional<ThreadTable> threads{};        // After that, like the next.
  std::optional<Drain> drain{};
};

enum class FileEnd : std::uint8_t { rotation, stop, jvm_exit };

class Engine : public Decoder {
 public:
  struct Notice {
    recording::Notice notice;
    bool is_for_report_only = false;
  };

  // On the thread that starts the recording. Only what cannot be refused cheaply belongs in
  // `prepare`, such as taking JVMTI. Nothing is sampled before `start`.
  virtual void prepare(JNIEnv&, const Client&) {}
  virtual void start(JNIEnv&) {}
  // Then it does not sample what the others do as they start.
  virtual bool starts_last() const { return false; }

  // On the control thread, which alone may call into the JVM.
  virtual void poll(JNIEnv&) {}
  virtual void stop_sampling(JNIEnv&) {}  // The handlers still run.
  virtual void stop(JNIEnv&) {}           // The ring is empty.
  // Only if `ends_file_slowly`: it may then wait for a collection.
  virtual void end_file(JNIEnv&, FileEnd, bool /*jvm_exits*/) {}
  virtual bool ends_file_slowly() const { return false; }
  virtual void release(JNIEnv&) {}

  // On the JVM's threads.
  virtual void thread_started(JNIEnv&, std::string_view /*name*/) {}
  virtual void gc_finished() {}

  // On the thread that writes, like all of Decoder.
  virtual void collect(bool /*ends_file*/) {}  // Sends what no handler will.
  virtual void write(Nanos /*middle*/) {}      // Before each chunk, with the middle of its period.
  virtual void write_file_end() {}
  virtual void begin_file() {}
  // For each event of the recording, at each flush. It ignores those of other engines.
  virtual void describe(Event, recording::EventStatus&) {}
  virtual void add_totals(recording::Progress&) {}
  virtual std::vector<Notice> notices() const { return {}; }
};

using Engines = std::vector<std::unique_ptr<Engine>>;

Engines make_engines(Recording& recording, JNIEnv& jni);

}  // namespace jitsight::agent
