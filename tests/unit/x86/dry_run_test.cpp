#include "arch/dry_run.h"

#include <gtest/gtest.h>

#include "x86/code_and_stack.h"

namespace jitsight::tests {
namespace {

using arch::DryRun;
using arch::Frame;

constexpr Address code = CodeAndStack::code, sp = CodeAndStack::sp;
constexpr Address return_pc{0x5040}, callers_fp{0x7100};

std::optional<Frame> caller(const CodeAndStack& memory, Frame from) {
  DryRun run(memory, arch::Registers(from), memory.code_range());
  if (run.finish(200) != DryRun::Event::returned) return std::nullopt;
  return run.registers().frame();
}

TEST(DryRun, FindsTheSameCallerFromEveryInstructionOfAFunction) {
  // push rbp; sub rsp, 16; xor ebp, ebp; add rsp, 16; pop rbp; ret
  const std::vector<std::uint8_t> function{0x55, 0x48, 0x83, 0xec, 16,   0x31, 0xed,
                                           0x48, 0x83, 0xc4, 16,   0x5d, 0xc3};
  struct Moment {
    int offset, words_pushed;
    Address fp;
  };
  for (const auto [offset, pushed, fp] : {Moment{0, 0, callers_fp},
                                          {1, 1, callers_fp},
                                          {5, 3, callers_fp},
                                          {7, 3, {}},
                                          {11, 1, {}},
                                          {12, 0, callers_fp}}) {
    const CodeAndStack memory(function, {11, 22, pushed ? callers_fp.value : 33, return_pc.value});
    EXPECT_EQ(caller(memory, {code + offset, sp.plus_words(3 - pushed), fp}),
              (Frame{return_pc, sp.plus_words(4), callers_fp}))
        << offset;
  }
}

TEST(DryRun, LeaveUndoesAnAlignedStackAndCallsAreSteppedOver) {
  // and rsp, -32; call +100; leave; ret
  const CodeAndStack memory({0x48, 0x83, 0xe4, 0xe0, 0xe8, 100, 0, 0, 0, 0xc9, 0xc3},
                            {1, 2, callers_fp.value, return_pc.value});
  EXPECT_EQ(caller(memory, {code, sp.plus_words(1), sp.plus_words(2)}),
            (Frame{return_pc, sp.plus_words(4), callers_fp}));
}

TEST(DryRun, ADeadEndIsUndoneAndTheOtherBranchTaken) {
  // je +2; push rax; hlt; ret
  const CodeAndStack memory({0x74, 2, 0x50, 0xf4, 0xc3}, {return_pc.value});
  EXPECT_EQ(caller(memory, {code, sp, callers_fp}), (Frame{return_pc, sp + 8, callers_fp}));
}

TEST(DryRun, ALoopIsLeftByItsExit) {
  // top: je +2; jmp top; ret
  const CodeAndStack memory({0x74, 2, 0xeb, 0xfc, 0xc3}, {return_pc.value});
  EXPECT_EQ(caller(memory, {code, sp, callers_fp}), (Frame{return_pc, sp + 8, callers_fp}));
}

TEST(DryRun, AnEndlessLoopAndUnreadableCodeGiveNoCaller) {
  const CodeAndStack memory({0xeb, 0xfe}, {return_pc.value});
  EXPECT_EQ(caller(memory, {code, sp, callers_fp}), std::nullopt);
  EXPECT_EQ(caller(memory, {code + 64, sp, callers_fp}), std::nullopt);
}

TEST(DryRun, AStackPointerThatItCannotFollowIsUnknownAndNotGuessed) {
  // sub rsp, rax; ret
  const CodeAndStack memory({0x48, 0x29, 0xc4, 0xc3}, {return_pc.value});
  EXPECT_EQ(caller(memory, {code, sp, callers_fp}), (Frame{{}, {}, callers_fp}));
}

TEST(DryRun, ATailJumpLeavesTheReturnAddressOnTop) {
  // pop rbp; jmp +100
  const CodeAndStack memory({0x5d, 0xeb, 100}, {callers_fp.value, return_pc.value});
  DryRun run(memory, arch::Registers(Frame{code, sp, {}}), memory.code_range());
  EXPECT_EQ(run.finish(10), DryRun::Event::left);
  EXPECT_TRUE(run.moved_sp());
  EXPECT_EQ(run.caller_after_tail_jump(), (Frame{return_pc, sp + 16, callers_fp}));
}

}  // namespace
}  // namespace jitsight::tests
