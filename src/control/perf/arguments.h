// The words after `jitsight perf record`, `top` or `flames`: a few are ours, the rest are perf's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitsight::control {

// The same letter can mean different things to `perf record` and `perf top`.
enum class PerfMode : std::uint8_t { record, top };

struct PerfArguments {
  // Throws if one of ours lacks its value.
  static PerfArguments parse(const std::vector<std::string>& words, PerfMode mode);

  bool help = false, force = false;
  std::vector<std::string> targets;  // Pids or names.
  std::vector<std::string> sources;
  std::optional<std::string> output, input, raw, directory, duration, verbose;
  std::optional<std::string> map;  // Its naming options.

  std::vector<std::string> for_perf, command;
  bool all_cpus = false;
  bool chooses_call_graph = false, uses_lbr = false;
};

}  // namespace jitsight::control
