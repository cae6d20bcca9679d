#include "base/bytecodes.h"

#include "support/checks.h"

namespace jitsight {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr int iastore = 79, laload = 47;

// The accesses, the invokes, and what cannot be read.
std::vector<Bytecode> scan(std::initializer_list<int> bytes) {
  auto found = split_bytecodes(std::string(bytes.begin(), bytes.end()));
  std::erase_if(found, [](Bytecode one) {
    return one.opcode != Opcode(iastore) && one.opcode != Opcode(laload) && !one.names_field() &&
           !one.names_method() && one.opcode != Opcode::unknown;
  });
  return found;
}

TEST(Bytecodes, OperandsAreNotTakenForOpcodes) {
  constexpr int bipush = 16, wide = 196, iinc = 132, invokeinterface = 185;
  EXPECT_THAT(scan({bipush, iastore, wide, iinc, 0, iastore, 0, iastore, invokeinterface, 0,
                    iastore, 1, 0, laload}),
              ElementsAre(FieldsAre(8, Opcode::invokeinterface), FieldsAre(13, Opcode(laload))));
}

TEST(Bytecodes, SwitchesAreAlignedAndAsLongAsTheirTables) {
  constexpr int nop = 0, tableswitch = 170, lookupswitch = 171;
  EXPECT_THAT(scan({nop, tableswitch, 0, 0, 0, 0, 0, laload, 0,      0,      0,
                    7,   0,           0, 0, 7, 0, 0, 0,      laload, iastore}),
              ElementsAre(FieldsAre(20, Opcode::iastore)));
  EXPECT_THAT(scan({lookupswitch, 0,      0, 0, 0, 0, 0, laload, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0,
                    laload,       iastore}),
              ElementsAre(FieldsAre(20, Opcode::iastore)));
}

TEST(Bytecodes, AFusedLoadOfThisKeepsItsFieldAccess) {
  constexpr int fast_iaccess_0 = 221, fast_igetfield = 208;
  EXPECT_THAT(scan({fast_iaccess_0, fast_igetfield, 0, 1}),
              ElementsAre(FieldsAre(1, Opcode::getfield)));
}

TEST(Bytecodes, WhatCannotBeReadMayBeAnything) {
  constexpr int breakpoint = 202, lookupswitch = 171;
  EXPECT_THAT(scan({breakpoint, laload}), ElementsAre(FieldsAre(0, Opcode::unknown)));
  EXPECT_THAT(scan({lookupswitch, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0, 0}),
              ElementsAre(FieldsAre(0, Opcode::unknown)));
}

}  // namespace
}  // namespace jitsight
