#include "x86/stack_effect.h"

#include <Zydis/Zydis.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "x86/code_and_stack.h"

namespace jitsight::tests {
namespace {

using x86::Op;
using x86::Reg;
using x86::StackEffect;
using Window = std::array<std::uint8_t, x86::decode_window>;

struct Instruction {
  Window bytes;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  StackEffect effect;
};

// System, transactional and discontinued instructions, which no walk has to pass.
bool is_exotic(const ZydisDecodedInstruction& decoded) {
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_PADLOCK:
    case ZYDIS_CATEGORY_VTX: return true;
    default: break;
  }
  const bool moves_segment =
      decoded.opcode_map == ZYDIS_OPCODE_MAP_0F && (decoded.opcode & 0xf6) == 0xa0;
  return moves_segment || (decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
         decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
         decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
         decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
         decoded.meta.isa_ext == ZYDIS_ISA_EXT_SSE4A || decoded.meta.isa_ext == ZYDIS_ISA_EXT_RTM ||
         decoded.meta.isa_ext == ZYDIS_ISA_EXT_KNC || decoded.mnemonic == ZYDIS_MNEMONIC_GETSEC ||
         decoded.mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
         decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

bool ends_every_path(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
         mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_ENTER ||
         mnemonic == ZYDIS_MNEMONIC_IRET || mnemonic == ZYDIS_MNEMONIC_IRETD ||
         mnemonic == ZYDIS_MNEMONIC_IRETQ;
}

// Gives `agrees` the random instructions that Zydis accepts. Returns one example of each mnemonic
// for which it is false.
template <typename Agrees>
std::map<std::string, std::string> disagreements(Agrees agrees) {
  const std::vector<std::vector<std::uint8_t>> starts{{},
                                                      {0x48},
                                                      {0x41},
                                                      {0x4d},
                                                      {0x66},
                                                      {0x0f},
                                                      {0x48, 0x0f},
                                                      {0x66, 0x0f},
                                                      {0xf2, 0x0f},
                                                      {0xf3, 0x0f},
                                                      {0x66, 0x0f, 0x38},
                                                      {0x66, 0x0f, 0x3a},
                                                      {0xc5},
                                                      {0xc4, 0xe1},
                                                      {0xc4, 0xe2},
                                                      {0xc4, 0xe3},
                                                      {0x62},
                                                      {0x62, 0xf1},
                                                      {0x62, 0xf2},
                                                      {0x62, 0xf3}};
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::mt19937_64 random(1);
  std::map<std::string, std::string> examples;
  Instruction in{};
  for (int compared = 0; compared < 300'000;) {
    for (std::size_t i = 0; i < 16; ++i) in.bytes[i] = random();
    std::ranges::copy(starts[random() % starts.size()], in.bytes.begin());
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, in.bytes.data(), in.bytes.size(),
                                             &in.decoded, in.operands.data())) ||
        is_exotic(in.decoded)) {
      continue;
    }
    ++compared;
    in.effect = x86::decode_stack_effect(in.bytes);
    if (agrees(in)) continue;
    examples[ZydisMnemonicGetString(in.decoded.mnemonic)] =
        testing::PrintToString(std::vector<int>(in.bytes.begin(), &in.bytes[in.decoded.length]));
  }
  return examples;
}

const std::map<std::string, std::string> none;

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
    const StackEffect effect = x86::decode_stack_effect(bytes);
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
    EXPECT_EQ(x86::follows_call(memory, code + offset), offset == 13 || offset == 26) << offset;
  }
  EXPECT_EQ(x86::called_before(memory, code + 13), code + 13 + 0x100);
  EXPECT_EQ(x86::called_before(memory, code + 26), Address{0x1234});
}

}  // namespace
}  // namespace jitsight::tests
