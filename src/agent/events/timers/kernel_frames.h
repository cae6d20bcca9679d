// Kernel frames, without a signal. An event that samples the kernel would signal in the middle of a
// system call, so it only writes to its ring. A CPU timer's signal waits for the way out of the
// kernel, and takes its frames from the ring's samples of the very same call: those with the same
// pc, stack pointer and callers.
#pragma once

#include <linux/perf_event.h>

#include <array>
#include <span>

#include "arch/registers.h"
#include "base/memory.h"

namespace jitsight::sampling {

// One thread's event. Its ticks cost about half as much as samples, so it is open only while the
// thread keeps being found in the kernel. Safe in a signal handler.
class KernelRing {
 public:
  // Turns a cpu-clock event into the one to open.
  static perf_event_attr event_from(perf_event_attr clock) noexcept;

  // At each tick of the thread's timer, and as a tick in the kernel when the thread starts.
  void note_ticks(const perf_event_attr& event, int tid, std::uint32_t ticks,
                  bool in_kernel) noexcept;
  void close() noexcept;

  const void* mapping() const { return mapping_; }  // Null while it is closed.

 private:
  void* mapping_ = nullptr;
  std::uint32_t ticks_left_ = 0;
};

class KernelFrames {
 public:
  static constexpr std::size_t max_frames = 64, stack_words = 16;

  // A sample has the number of kernel frames and those, then three words of registers, and the top
  // of the user's stack between two sizes.
  using Buffer = std::array<std::uint64_t, max_frames + stack_words + 8>;

  KernelFrames(const void* mapping, const Memory& memory, arch::Frame leaving) noexcept;

  // The frames of the next older sample of that call, as the kernel lists them. Empty at the end.
  std::span<std::uint64_t> next(Buffer& buffer) noexcept;

 private:
  bool has_same_callers(std::span<const std::uint64_t> stack) const noexcept;

  const void* mapping_;
  const Memory& memory_;
  const arch::Frame leaving_;
  std::uint64_t position_ = 0, bytes_left_ = 0;
};

}  // namespace jitsight::sampling
