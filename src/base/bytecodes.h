// Splits a method's code into bytecodes, as a class file has them or as HotSpot has rewritten them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace jitsight {

// Those that jitsight needs by name, and the ends of the ranges that it needs. JVM Specification,
// chapter 6.
// clang-format off
enum class Opcode : std::uint8_t {
  bipush = 16, sipush = 17, ldc = 18, ldc_w = 19, ldc2_w = 20, iload = 21, aload = 25, aload_0 = 42,
  iaload = 46, laload, aaload = 50, saload = 53, istore = 54, astore = 58, astore_0 = 75,
  astore_3 = 78, iastore = 79, aastore = 83,
  sastore = 86, pop, dup = 89,
  iadd = 96, ladd, fadd, dadd, isub, lsub, fsub, dsub, imul, lmul, fmul, dmul, idiv,
  ldiv, fdiv, ddiv, irem, lrem, frem, drem, ineg, lneg, fneg, dneg, ishl, lushr = 125, iand, land, ior, lor, ixor, lxor, iinc, i2l, i2f,
  i2d, l2i, l2f, l2d, f2i, f2l, f2d, d2i, d2l, d2f, i2b, i2c, i2s, lcmp, fcmpl, dcmpg = 152, ifeq,
  ifne, if_icmpeq = 159, if_icmpne, if_acmpeq = 165, if_acmpne, jump, jsr, ret, tableswitch, lookupswitch, ireturn, void_return = 177, getstatic, putstatic,
  getfield, putfield, invokevirtual, invokespecial, invokestatic, invokeinterface, invokedynamic,
  new_object, newarray, anewarray, arraylength, athrow, checkcast, instance_of, monitorenter,
  monitorexit, wide, multianewarray, ifnull, ifnonnull, jump_w, jsr_w,
  unknown = 255
};
// clang-format on

struct Bytecode {
  bool is_in(Opcode first, Opcode last) const { return first <= opcode && opcode <= last; }
  bool names_field() const { return is_in(Opcode::getstatic, Opcode::putfield); }
  bool names_method() const { return is_in(Opcode::invokevirtual, Opcode::invokeinterface); }
  bool names_class() const {
    return opcode == Opcode::new_object || opcode == Opcode::anewarray ||
           opcode == Opcode::multianewarray || is_in(Opcode::checkcast, Opcode::instance_of);
  }

  std::uint16_t bci;
  Opcode opcode;  // As in the class file.
};

// What cannot be read, such as a debugger's breakpoint, ends the list as `unknown`.
std::vector<Bytecode> split_bytecodes(std::string_view code);

}  // namespace jitsight
