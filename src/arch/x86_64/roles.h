// The registers by what the ABI and HotSpot use them for, so that no other folder names one.
#pragma once

#include <asm/perf_regs.h>

#include "arch/registers.h"

namespace jitsight::arch {

constexpr Reg sp_register = Reg::rsp, fp_register = Reg::rbp;
inline constexpr std::array argument_registers = {Reg::rdi, Reg::rsi, Reg::rdx, Reg::rcx};

// The dynamic linker's trampoline keeps its CFA in this one, which callees save.
constexpr Reg linker_cfa_register = Reg::rbx;

// HotSpot: cpu/x86/assembler_x86.hpp and templateTable_x86.cpp.
constexpr Reg thread_register = Reg::r15, bcp_register = Reg::r13, method_register = Reg::rbx;
constexpr Reg receiver_register = Reg::rsi;  // Of a call from compiled code.

// DWARF's numbers for them.
constexpr std::uint64_t dwarf_linker_cfa = 3, dwarf_fp = 6, dwarf_return_address = 16;

inline Reg from_dwarf(std::uint64_t number) {
  constexpr std::array low = {Reg::rax, Reg::rdx, Reg::rcx, Reg::rbx,
                              Reg::rsi, Reg::rdi, Reg::rbp, Reg::rsp};
  return number < 8 ? low[number] : number < 16 ? Reg(number) : Reg::none;
}

// For `sample_regs_user`. A sample has the sp first.
constexpr std::uint64_t perf_sp_and_pc = 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;

inline std::uint64_t flags_of(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_EFL];
}

}  // namespace jitsight::arch
