// The samples of a perf.data file, as `perf script` prints them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace jitsight::control {

struct PerfFrame {
  // In a JVM's code cache, whether or not perf has a name for it.
  bool is_generated() const;

  std::string symbol;  // "[unknown]" if perf has none.
  std::string file;    // The library, the perf map, or the jitted-PID-INDEX.so of a jitdump.
  bool in_kernel = false;
};

struct PerfSample {
  int pid = 0, tid = 0;
  Nanos time{};
  std::string thread, event;
  std::vector<PerfFrame> frames{};  // The leaf first.
};

using UseSample = std::function<void(const PerfSample&)>;

// Takes the output of `perf script -F comm,pid,tid,time,event,ip,sym,dso` a line at a time.
class PerfScriptParser {
 public:
  explicit PerfScriptParser(UseSample use) : use_(std::move(use)) {}

  void add_line(std::string_view line);
  void finish();

 private:
  UseSample use_;
  PerfSample sample_;
};

void read_perf_samples(const std::string& data_file, bool with_callers, const UseSample& use);

}  // namespace jitsight::control
