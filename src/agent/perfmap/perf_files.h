// The perf map and the jitdump of this process: at most one of each is being written.
#pragma once

#include "agent/core/request.h"
#include "agent/perfmap/perf_job.h"
#include "base/error.h"

namespace jitsight::agent {

// `code` is what Perf-JitDump-Agent's Agent_OnAttach returns in the same case.
struct DumpRefused : Error {
  DumpRefused(const std::string& message, int code) : Error(message), code(code) {}
  int code;
};

class PerfFiles {
 public:
  // Creates the files before the JVM generates any code, so that perf can name all of it.
  void load(Jvm& jvm, perfbridge::Options options);
  bool has_jobs() { return get(map_) || get(dump_); }
  void vm_started(Jvm& jvm);

  // Returns when the files hold the code that exists. The JVM must have been studied.
  void attach(Jvm& jvm, const Request& request);

  // Tells `client` of each file that it closes. False if there was none.
  bool stop(const Client& client, bool map, bool dump, Nanos timeout);

  void stub_generated(AddressRange code);

 private:
  using Job = std::shared_ptr<PerfJob>;

  void attach_map(Jvm& jvm, const Request& request);
  void attach_dump(Jvm& jvm, const Request& request);
  void begin(Jvm& jvm, Job& slot, const Job& job, const Client& client);
  Job get(const Job& slot);
  void set(Job& slot, Job job);

  std::mutex mutex_;
  Job map_, dump_;
};

}  // namespace jitsight::agent
