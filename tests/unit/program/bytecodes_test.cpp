#include "program/bytecodes.h"

#include "support/checks.h"

namespace jitsight::program {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr int iastore = 79, laload = 47;

std::vector<Touching> scan(std::initializer_list<int> bytes) {
  return heap_bytecodes(std::string(bytes.begin(), bytes.end()));
}

TEST(Bytecodes, OperandsAreNotTakenForOpcodes) {
  constexpr int bipush = 16, wide = 196, iinc = 132, invokeinterface = 185;
  EXPECT_THAT(scan({bipush, iastore, wide, iinc, 0, iastore, 0, iastore, invokeinterface, 0,
                    iastore, 1, 0, laload}),
              ElementsAre(FieldsAre(8, Touch::call), FieldsAre(13, Touch::load)));
}

TEST(Bytecodes, SwitchesAreAlignedAndAsLongAsTheirTables) {
  constexpr int nop = 0, tableswitch = 170, lookupswitch = 171;
  EXPECT_THAT(scan({nop, tableswitch, 0, 0, 0, 0, 0, laload, 0,      0,      0,
                    7,   0,           0, 0, 7, 0, 0, 0,      laload, iastore}),
              ElementsAre(FieldsAre(20, Touch::store)));
  EXPECT_THAT(scan({lookupswitch, 0,      0, 0, 0, 0, 0, laload, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0,
                    laload,       iastore}),
              ElementsAre(FieldsAre(20, Touch::store)));
}

TEST(Bytecodes, AFusedLoadOfThisKeepsItsFieldAccess) {
  constexpr int fast_iaccess_0 = 221, fast_igetfield = 208;
  EXPECT_THAT(scan({fast_iaccess_0, fast_igetfield, 0, 1}), ElementsAre(FieldsAre(1, Touch::load)));
}

TEST(Bytecodes, WhatCannotBeReadMayBeAnything) {
  constexpr int breakpoint = 202, lookupswitch = 171;
  EXPECT_THAT(scan({breakpoint, laload}), ElementsAre(FieldsAre(0, Touch::call)));
  EXPECT_THAT(scan({lookupswitch, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0, 0}),
              ElementsAre(FieldsAre(0, Touch::call)));
}

}  // namespace
}  // namespace jitsight::program
