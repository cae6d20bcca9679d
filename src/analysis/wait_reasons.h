// Why a thread was not running at one wall sample, and whether it only had nothing to do.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jitsight::analysis {

enum class Reason : std::uint8_t { monitor, park, sleep, io, gc, wait, native, vm };
constexpr std::size_t reason_count = raw(Reason::vm) + 1;

struct ReasonName {
  std::string_view key, title;
};
constexpr std::array<ReasonName, reason_count> reason_names{{{"monitor", "monitor"},
                                                             {"park", "park"},
                                                             {"sleep", "sleep"},
                                                             {"io", "I/O"},
                                                             {"gc", "collection pause"},
                                                             {"wait", "Object.wait"},
                                                             {"native", "native code"},
                                                             {"vm", "other VM"}}};

class WaitReasons {
 public:
  explicit WaitReasons(const profile::Profile& profile);

  // Empty if it was running.
  std::optional<Reason> reason_of(const profile::Sample& sample) const;

  // For each sample, whether its thread was waiting for work, or is one of the JVM's own.
  std::vector<bool> find_idle(const profile::Event& wall) const;

 private:
  bool has(StackId stack, std::uint8_t marks) const { return marks_[raw(stack)] & marks; }
  bool is_idle_by_stack(const profile::Sample& sample, Reason reason) const;
  void find_own_pools(const profile::Event& wall, std::vector<bool>& idle) const;

  const profile::Profile& profile_;

  // For each stack.
  std::vector<std::uint8_t> marks_;
  std::vector<std::optional<Reason>> innermost_;  // What its last Java method waits for.
  std::vector<std::uint32_t> own_frames_;
};

}  // namespace jitsight::analysis
