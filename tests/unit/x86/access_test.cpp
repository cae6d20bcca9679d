#include "arch/access.h"

#include "x86/code_and_stack.h"
#include "x86/zydis_oracle.h"

namespace jitsight::tests {
namespace {

using arch::Reg;

const ZydisDecodedOperand* memory_operand(const Instruction& in) {
  for (const auto& operand : std::span(in.operands).first(in.decoded.operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN)
      return &operand;
  }
  return nullptr;
}

bool only_hints(const Instruction& in) {
  const auto category = in.decoded.meta.category;
  return category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP ||
         category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1 ||
         category == ZYDIS_CATEGORY_CLDEMOTE;
}

TEST(MemoryUse, IsThatOfZydisOrElseUnknown) {
  EXPECT_EQ(none, disagreements([](const Instruction& in) {
              const arch::Encoding e = arch::decode(in.bytes);
              const arch::MemoryUse use = arch::memory_use(e);
              const auto* operand = memory_operand(in);
              if (!e.in_memory || (use.any() && use.bytes == 0)) return true;
              if (!operand || only_hints(in)) return !use.any();
              const bool displacement_agrees =
                  operand->mem.disp.value ==
                  e.displacement * (e.scaled_displacement ? use.bytes : 1);
              return use.bytes == operand->size / 8 && displacement_agrees &&
                     use.reads == bool(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
                     use.writes == bool(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
            }));
}

std::optional<arch::PastAccess> after(std::vector<std::uint8_t> instruction, Address rbx,
                                      Address byte, bool zero_flag = false) {
  // Twelve times `mov %rax,0x48(%rsp)`, whose last byte would pass for a REX prefix.
  std::vector<std::uint8_t> code;
  for (int i = 0; i < 12; ++i) code.insert(code.end(), {0x48, 0x89, 0x44, 0x24, 0x48});
  code.insert(code.end(), instruction.begin(), instruction.end());
  arch::Registers registers;
  registers.pc = CodeAndStack::code + std::ssize(code);
  registers.set(Reg::rbx, rbx);
  code.resize(code.size() + 16, 0x90);
  return arch::find_past_access(CodeAndStack(code, {}), registers, zero_flag, byte);
}

TEST(PastAccess, TheEndOfTheInstructionBeforeIsNotTakenForAPrefix) {
  const auto store = after({0x89, 0x43, 0x10}, {0x9000}, {0x9012}).value();  // mov %eax,0x10(%rbx)
  EXPECT_EQ(store.bytes.begin, Address{0x9010});
  EXPECT_EQ(store.bytes.end, Address{0x9014});
  EXPECT_TRUE(store.writes && !store.reads);
}

TEST(PastAccess, ALoadThatReplacedItsBaseIsStillPlaced) {
  const auto load =
      after({0x48, 0x8b, 0x5b, 0x10}, {0x1234}, {0x9013}).value();  // mov 0x10(%rbx),%rbx
  EXPECT_EQ(load.bytes.begin, Address{0x9010});
  EXPECT_TRUE(load.reads && !load.writes);
}

TEST(PastAccess, AnInstructionThatTouchesOtherBytesIsRefused) {
  EXPECT_FALSE(after({0x89, 0x43, 0x10}, {0x9000}, {0x9014}));
}

TEST(PastAccess, AFailedExchangeStoresNothing) {
  const std::vector<std::uint8_t> exchange{0xf0, 0x0f, 0xb1, 0x0b};  // lock cmpxchg %ecx,(%rbx)
  EXPECT_FALSE(after(exchange, {0x9000}, {0x9000}, false)->writes);
  EXPECT_TRUE(after(exchange, {0x9000}, {0x9000}, true)->writes);
}

}  // namespace
}  // namespace jitsight::tests
