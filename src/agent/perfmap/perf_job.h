// Keeps a perf map or a jitdump current. Its thread is unknown to the JVM and never calls into it,
// so it holds up neither a pause nor the exit.
#pragma once

#include <condition_variable>
#include <memory>

#include "agent/core/status_file.h"
#include "agent/perfmap/code_watch.h"
#include "perfbridge/options.h"

namespace jitsight::agent {

class PerfJob : public std::enable_shared_from_this<PerfJob> {
 public:
  using Writers = std::vector<std::unique_ptr<perfbridge::Writer>>;

  // The writers are of one kind. `mark` is how `jitsight ps` knows of the job.
  PerfJob(const char* thread_name, const char* mark, Writers writers, perfbridge::Options options);

  // Once the JVM has been studied.
  void start(Jvm& jvm);

  // Both return when the files hold all code that exists now, or after `timeout`.
  // They throw if the files cannot be written.
  void catch_up(Nanos timeout) { ask(false, timeout); }
  void stop(Nanos timeout) { ask(true, timeout); }

  void stub_generated(AddressRange code);

  bool is_running() const;

  // As of the last `catch_up` or `stop`.
  bool is_intact() const;
  std::string caveat() const;

  const perfbridge::Options& options() const { return options_; }
  const std::string& path() const { return path_; }

 private:
  void ask(bool to_stop, Nanos timeout);
  void run();
  void follow();
  void write_new_code(Nanos settled_after);
  void log(perfbridge::Verbosity level, const std::string& text) const;

  const char *const thread_name_, *const mark_name_;
  const perfbridge::Options options_;
  const std::string path_;
  Writers writers_;
  std::optional<JobMark> mark_;
  std::uint64_t written_ = 0;

  mutable std::mutex mutex_;  // Taken by the JVM's threads, so never held across a write.
  std::condition_variable changed_;
  std::optional<CodeWatch> watch_;
  std::uint64_t asked_ = 1, answered_ = 0;  // Requests to catch up. The start is the first.
  int waiting_ = 0;
  bool stopping_ = false, running_ = false, intact_ = true;
  std::string problem_, caveat_;
};

}  // namespace jitsight::agent
