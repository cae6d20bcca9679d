// Two ways to read this process's memory where a read may fault.
#pragma once

#include <csignal>

#include <array>

#include "base/memory.h"

namespace jitsight::sampling {

// A plain load. It needs `skip_guarded_load` to see SIGSEGV and SIGBUS first, and both unblocked.
class GuardedMemory final : public Memory {
 public:
  Word aligned_word(Address address) const noexcept override;
};

// If the fault is GuardedMemory's, makes its load fail and returns true.
bool skip_guarded_load(const siginfo_t& info, ucontext_t& context) noexcept;

bool read_through_kernel(Address from, std::span<std::uint64_t> to) noexcept;

// Asks the kernel, which is slower but raises no signal. It keeps what it has read, so an object
// serves for one look at the process.
class KernelMemory final : public Memory {
 public:
  static constexpr std::size_t line_bytes = 512;
  struct Line {
    Address begin;
    std::array<std::uint64_t, line_bytes / 8> words;
  };
  using Lines = std::array<Line, 127>;

  explicit KernelMemory(Lines& lines) noexcept : lines_(lines) { KernelMemory::look_again(); }

  Word aligned_word(Address address) const noexcept override;
  void look_again() const noexcept override {
    for (Line& line : lines_) line.begin = {1};
  }

 private:
  Lines& lines_;
};

}  // namespace jitsight::sampling
