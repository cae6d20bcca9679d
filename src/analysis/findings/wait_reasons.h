// Why a thread was not running at one wall sample.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

enum class Reason : std::uint8_t { monitor, park, sleep, io, gc, wait, native, vm, run_queue };
constexpr std::size_t reason_count = raw(Reason::run_queue) + 1;

struct ReasonName {
  std::string_view key, title;
};
constexpr std::array<ReasonName, reason_count> reason_names{{{"monitor", "monitor"},
                                                             {"park", "park"},
                                                             {"sleep", "sleep"},
                                                             {"io", "I/O"},
                                                             {"gc", "GC pause"},
                                                             {"wait", "Object.wait"},
                                                             {"native", "native code"},
                                                             {"vm", "other VM"},
                                                             {"run-queue", "waiting for a CPU"}}};

class WaitReasons {
 public:
  explicit WaitReasons(const profile::Profile& profile);

  // Empty if it was running: that is, unless its state is `waiting`.
  std::optional<Reason> reason_of(const profile::Sample& sample) const;

 private:
  bool has(StackId stack, std::uint8_t marks) const { return marks_[raw(stack)] & marks; }

  // For each stack.
  std::vector<std::uint8_t> marks_;
  std::vector<std::optional<Reason>> innermost_;  // What its last Java method waits for.
};

}  // namespace jitsight::analysis
