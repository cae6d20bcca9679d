// What `jitsight status` learns of a recording. The agent keeps it in a file in memory, which the
// command reads through /proc, so that asking costs the JVM nothing and needs no attach.
// The text is lines of "KEY: VALUE", up to a zero byte. Releases may add keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace jitsight {

constexpr const char* status_file_name = "jitsight-status";

// While a job runs, the JVM has a file in memory of that name mapped.
constexpr const char *recording_mark = "jitsight-recording", *perf_map_mark = "jitsight-perf-map",
                     *jitdump_mark = "jitsight-jitdump";

// A limit that is not set is 0.
struct AgentStatus {
  static AgentStatus parse(std::string_view text);
  std::string to_text() const;

  std::string events;  // "cpu@10ms alloc@512k"
  std::string file;
  std::string problem;  // Why the recording has ended. Empty while it runs.
  Nanos elapsed{};      // Negative during the delay.
  Nanos duration{}, rotate{};
  Nanos updated_at{};  // Since 1970.
  std::uint64_t samples = 0, lost = 0, dropped = 0;
  std::uint64_t keep = 0, files = 0;
  std::uint64_t memory = 0, max_memory = 0;
  bool needs_command = false;  // It ends when its `jitsight record` does.
};

}  // namespace jitsight
