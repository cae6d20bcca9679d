// What a signal's context says about how the thread had entered the kernel.
#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include <cerrno>
#include <cstdint>

#include "base/memory.h"

namespace jitsight::x86 {

enum class Interruption : std::uint8_t {
  user_code,
  page_fault,
  finished_call,   // A system call that ran to its end.
  waiting_call,    // A system call that the signal woke.
  restarted_fork,  // The signal made the kernel abandon a fork, which now starts again.
};

inline Interruption classify_interruption(const Memory& memory,
                                          const ucontext_t& context) noexcept {
  constexpr std::uint16_t syscall_instruction = 0x050f;
  constexpr greg_t resume_flag = 1 << 16;
  constexpr greg_t clone3 = 435;
  const greg_t* registers = context.uc_mcontext.gregs;
  const greg_t pc = registers[REG_RIP], rax = registers[REG_RAX];

  // `syscall` leaves its return address in rcx. To restart a call, the kernel moves the pc back
  // onto the instruction and restores the call's number.
  const greg_t after_call = registers[REG_RCX];
  if ((after_call == pc || after_call == pc + 2) &&
      memory.read<std::uint16_t>(Address{std::uint64_t(after_call)} - 2) == syscall_instruction) {
    if (after_call == pc)
      return rax == -EINTR ? Interruption::waiting_call : Interruption::finished_call;
    const bool forks = rax == SYS_clone || rax == SYS_fork || rax == SYS_vfork || rax == clone3;
    return forks ? Interruption::restarted_fork : Interruption::waiting_call;
  }

  // The processor saves the flags with RF set on a fault, and also on an interrupt in the middle of
  // a `rep` instruction (Intel SDM volume 3, "Instruction-Breakpoint Exception Condition").
  if (!(registers[REG_EFL] & resume_flag)) return Interruption::user_code;
  const auto code = memory.read<std::uint32_t>(Address{std::uint64_t(pc)}).value_or(0);
  const std::uint8_t opcode = code >> ((code >> 8 & 0xf0) == 0x40 ? 16 : 8);
  const bool repeats = (code & 0xfe) == 0xf2 && opcode >= 0xa4 && opcode <= 0xaf;
  return repeats ? Interruption::user_code : Interruption::page_fault;
}

}  // namespace jitsight::x86
