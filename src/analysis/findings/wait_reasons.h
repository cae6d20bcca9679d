// Why a thread was not running at one wall sample.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

enum class Reason : std::uint8_t {
  monitor,
  park,
  sleep,
  io,
  gc,
  wait,
  native,
  vm,
  run_queue,
  safepoint
};
constexpr std::size_t reason_count = raw(Reason::safepoint) + 1;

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
                                                             {"run-queue", "waiting for a CPU"},
                                                             {"safepoint", "safepoint"}}};

// Here and below, none stands for running.
inline std::uint32_t number_of(std::optional<Reason> reason) {
  return reason ? raw(*reason) : reason_count;
}
inline std::optional<Reason> reason_numbered(std::uint32_t number) {
  return number < reason_count ? std::optional(Reason(number)) : std::nullopt;
}

std::string_view key_of(std::optional<Reason> reason);
std::string_view title_of(std::optional<Reason> reason);

// "running", "in sleep" or "waiting for a CPU".
std::string describe_doing(std::optional<Reason> reason);

inline Reason reason_of(const profile::Hold& hold) {
  return hold.state.on_monitor ? Reason::monitor : Reason::park;
}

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
