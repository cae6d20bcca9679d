// Random instructions, as Zydis reads them.
#pragma once

#include <Zydis/Zydis.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "arch/stack_effect.h"

namespace jitsight::tests {

using Window = std::array<std::uint8_t, arch::decode_window>;

struct Instruction {
  Window bytes;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  arch::StackEffect effect;
};

// System, transactional and discontinued instructions, which no walk has to pass.
inline bool is_exotic(const ZydisDecodedInstruction& decoded) {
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

inline bool ends_every_path(ZydisMnemonic mnemonic) {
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
    in.effect = arch::decode_stack_effect(in.bytes);
    if (agrees(in)) continue;
    examples[ZydisMnemonicGetString(in.decoded.mnemonic)] =
        testing::PrintToString(std::vector<int>(in.bytes.begin(), &in.bytes[in.decoded.length]));
  }
  return examples;
}

inline const std::map<std::string, std::string> none;

}  // namespace jitsight::tests
