// One run of perf over some JVMs, with the maps or jitdumps that it needs.
#pragma once

#include "cli/perf/perf.h"
#include "control/perf/script.h"
#include "control/perf/tool.h"
#include "control/process/helper_process.h"

namespace jitsight::cli {

class PerfSession {
 public:
  // Has the running JVMs write their files. `source_root` may be empty.
  PerfSession(const control::PerfArguments& arguments, const std::string& source_root);
  PerfSession(const PerfSession&) = delete;
  ~PerfSession() { close_files(); }

  // Leaves a file at `output` in which perf can name Java code, and returns perf's exit status.
  // Throws if perf recorded nothing.
  int record(const std::string& output);

  // "-p PID,...", or nothing.
  control::Words target_words() const;

  struct Target {
    control::Process process;
    control::PerfFile file;
  };
  const std::vector<Target>& targets() const { return targets_; }

  // For the jitdumps of another user's JVMs, and the files that they name.
  const std::optional<control::HelperProcess>& helper() const { return helper_; }

 private:
  void choose_rights(const std::vector<control::Process>& jvms);
  void add(control::Process process);
  bool launches() const { return arguments_.targets.empty() && !arguments_.all_cpus; }
  bool starts_jvms() const { return arguments_.targets.empty() && !arguments_.command.empty(); }
  std::string launch_option() const;
  control::Words record_words(const std::string& file) const;
  void close_files();

  const control::PerfArguments& arguments_;
  perfbridge::Options options_;
  std::vector<Target> targets_;
  std::vector<int> pids_;
  std::optional<control::HelperProcess> helper_;
  bool closed_ = false;
};

// Counts the samples in the interpreter, in which perf cannot tell one method from another.
class InterpreterShare {
 public:
  void add(const control::PerfSample& sample);
  void say_if_large() const;

 private:
  std::uint64_t generated_ = 0, interpreted_ = 0;
};

// A private folder for perf's files, which goes when this does.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace jitsight::cli
