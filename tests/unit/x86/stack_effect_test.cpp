#include "x86/code_and_stack.h"
#include "x86/zydis_oracle.h"

namespace jitsight::tests {
namespace {

using arch::Op;
using arch::Reg;
using arch::StackEffect;

TEST(StackEffect, LengthsAreThoseOfZydis) {
  EXPECT_EQ(none, disagreements([](const Instruction& in) {
              if (ends_every_path(in.decoded.mnemonic)) return in.effect.op == Op::invalid;
              return in.effect.op != Op::invalid && in.effect.length == in.decoded.length;
            }));
}

TEST(StackEffect, EveryRegisterThatZydisSaysIsWrittenIsForgotten) {
  EXPECT_EQ(none, disagreements([](const Instruction& in) {
              if (in.effect.op != Op::other) return true;
              for (const auto& operand : std::span(in.operands).first(in.decoded.operand_count)) {
                if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER ||
                    !(operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
                  continue;
                }
                const int number = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
                                                                    operand.reg.value) -
                                   ZYDIS_REGISTER_RAX;
                if (number >= 0 && number < 16 && !(in.effect.clobbers >> number & 1)) return false;
              }
              return true;
            }));
}

TEST(StackEffect, FrameInstructionsHaveTheirMeaning) {
  const auto means = [](Window bytes, Op op, Reg reg, Reg base, std::int64_t value) {
    const StackEffect effect = arch::decode_stack_effect(bytes);
    return effect.op == op && effect.reg == reg && effect.base == base && effect.value == value;
  };
  EXPECT_TRUE(means({0x41, 0x57}, Op::push, Reg::r15, Reg::none, 0));
  EXPECT_TRUE(means({0x48, 0x8b, 0xec}, Op::load_address, Reg::rbp, Reg::rsp, 0));
  EXPECT_TRUE(means({0x48, 0x81, 0xec, 0, 1}, Op::load_address, Reg::rsp, Reg::rsp, -256));
  EXPECT_TRUE(means({0x48, 0x89, 0x6c, 0x24, 16}, Op::store, Reg::rbp, Reg::rsp, 16));
  EXPECT_TRUE(means({0x48, 0x8b, 0x65, 0xf8}, Op::load, Reg::rsp, Reg::rbp, -8));
  EXPECT_TRUE(means({0x0f, 0x87, 0xfa, 0xff, 0xff, 0xff}, Op::branch, Reg::none, Reg::none, -6));
  EXPECT_TRUE(means({0x41, 0xff, 0xd2}, Op::call_indirect, Reg::r10, Reg::none, 0));
}

TEST(StackEffect, OnlyTheAddressAfterACallFollowsOne) {
  // Eight nops; call +0x100; movabs r10, 0x1234; call r10
  const CodeAndStack memory(
      {0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0xe8, 0, 1,    0,    0,
       0x49, 0xba, 0x34, 0x12, 0,    0,    0,    0,    0,    0, 0x41, 0xff, 0xd2},
      {});
  constexpr Address code = CodeAndStack::code;
  for (int offset = 0; offset <= 26; ++offset) {
    EXPECT_EQ(arch::follows_call(memory, code + offset), offset == 13 || offset == 26) << offset;
  }
  EXPECT_EQ(arch::called_before(memory, code + 13), code + 13 + 0x100);
  EXPECT_EQ(arch::called_before(memory, code + 26), Address{0x1234});
}

}  // namespace
}  // namespace jitsight::tests
