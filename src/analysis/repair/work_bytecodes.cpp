// What HotSpot's compilers make of each bytecode, and of the methods that they replace by code of
// their own (share/classfile/vmIntrinsics.hpp).
#include <algorithm>
#include <span>

#include "analysis/repair/work.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

using enum Work;

constexpr Works floating = works(float_multiply, float_add, float_other, convert);
constexpr Works accessing = works(load, store, write_barrier);
constexpr Works copying = works(copy, load, store);
constexpr Works creating = works(allocate, copy);

struct Intrinsic {
  std::string_view holder;  // How its name starts.
  std::string_view names;   // How they start, each after a space.
  Works typical, possible = 0;
};

// The first that fits counts.
constexpr Intrinsic intrinsics[] = {
    {"java/lang/Math", " sqrt", works(float_root), floating},
    {"java/lang/StrictMath", " sqrt", works(float_root), floating},
    {"java/lang/Math", " sin cos tan log exp pow cbrt", works(library),
     floating | works(float_root)},
    {"java/lang/Math", " fma floor ceil rint round min max signum", floating},
    {"java/lang/Math", " multiplyExact multiplyHigh unsignedMultiplyHigh", works(multiply)},
    {"java/lang/Integer", " bitCount numberOf reverse compress expand", works(count_bits)},
    {"java/lang/Long", " bitCount numberOf reverse compress expand", works(count_bits)},
    {"java/lang/Integer", " divideUnsigned remainderUnsigned", works(divide)},
    {"java/lang/Long", " divideUnsigned remainderUnsigned", works(divide)},
    {"java/lang/Short", " reverseBytes", works(count_bits)},
    {"java/lang/Character", " reverseBytes", works(count_bits)},
    {"java/lang/System", " arraycopy", works(copy), copying | works(type_check, allocate)},
    {"java/lang/System", " nanoTime currentTimeMillis", works(library)},
    {"java/lang/Object", " clone", creating, copying},
    {"[", " clone", creating, copying},
    {"java/util/Arrays", " copyOf", creating, copying | works(type_check)},
    {"java/lang/reflect/Array", " newArray", works(allocate), works(store)},
    {"java/lang/StringBu", " toString", 0, creating | copying},
    {"java/lang/Class", " isInstance isAssignableFrom cast", works(type_check), works(load)},
    {"java/lang/Object", " getClass hashCode", 0, works(type_check, load)},
    {"java/lang/String", " indexOf equals compareTo hasNegatives countPositives compress inflate",
     works(compare_arrays), copying | works(count_bits)},
    {"java/lang/StringUTF16", " getChars toBytes", works(copy), creating | copying},
    {"java/lang/StringUTF16", " getChar putChar", 0, accessing},
    {"java/util/Arrays", " equals", works(compare_arrays), works(load)},
    {"jdk/internal/util/ArraysSupport", " vectorizedMismatch", works(compare_arrays, library),
     works(load, count_bits)},
    {"jdk/internal/util/ArraysSupport", " vectorizedHashCode", 0, works(load, multiply)},
    {"java/math/BigInteger", " impl shift", works(library)},
    {"java/util/zip/", " update", works(library), works(load)},
    {"java/util/Base64", " encodeBlock decodeBlock", works(library)},
    {"sun/security/provider/", " implCompress", works(library)},
    {"com/sun/crypto/provider/", " impl processBlocks", works(library)},
};

// Unsafe's methods, and a VarHandle's, which come down to them.
constexpr Intrinsic memory_intrinsics[] = {
    {"", " compareAnd weakCompareAnd getAnd", works(atomic), accessing},
    {"", " fullFence", works(fence)},
    {"", " allocate", works(allocate), works(store)},
    {"", " copyMemory setMemory", works(copy)},
    {"", " put set", 0, works(store, write_barrier)},
    {"", " get", 0, works(load)},
};

bool has_name(const Intrinsic& intrinsic, std::string_view name) {
  for (std::string_view rest = intrinsic.names; !rest.empty();) {
    const std::size_t end = std::min(rest.find(' ', 1), rest.size());
    if (name.starts_with(rest.substr(1, end - 1))) return true;
    rest.remove_prefix(end);
  }
  return false;
}

void read_call(Operation& operation) {
  // The receiver's class and its table of methods.
  const Opcode opcode = operation.bytecode.opcode;
  if (opcode == Opcode::invokevirtual || opcode == Opcode::invokeinterface) {
    operation.possible = works(type_check);
  }
  if (!operation.reference) return;
  const std::string_view holder = operation.reference->holder, name = operation.reference->name;
  const bool is_raw = holder.ends_with("/misc/Unsafe") || holder == "java/lang/invoke/VarHandle";
  for (const Intrinsic& intrinsic :
       is_raw ? std::span<const Intrinsic>(memory_intrinsics) : intrinsics) {
    if (!holder.starts_with(intrinsic.holder) || !has_name(intrinsic, name)) continue;
    operation.typical = intrinsic.typical;
    operation.possible |= intrinsic.possible;
    if (is_raw && (intrinsic.possible & works(store)) && name.ends_with("Volatile")) {
      operation.typical |= works(fence);
    }
    return;
  }
}

void read_field_access(Operation& operation) {
  const Opcode opcode = operation.bytecode.opcode;
  const recording::Reference* field = operation.reference;
  if (opcode == Opcode::getfield || opcode == Opcode::getstatic) {
    operation.typical = works(load);
    return;
  }
  operation.typical = works(store);
  if (!field || field->descriptor.starts_with('L') || field->descriptor.starts_with('[')) {
    operation.typical |= works(write_barrier);
  }
  if (!field || field->offset == 0) operation.possible = works(fence);
  if (field && field->is_volatile) operation.typical |= works(fence);
}

void read_array_access(Operation& operation) {
  constexpr std::uint8_t element_bytes[] = {4, 8, 4, 8, 0, 1, 2, 2};
  const Opcode opcode = operation.bytecode.opcode;
  const bool stores = opcode >= Opcode::iastore;
  operation.element_bytes =
      element_bytes[raw(opcode) - raw(stores ? Opcode::iastore : Opcode::iaload)];
  operation.typical = works(stores ? store : load);
  // A loop that fills an array may become a call.
  if (stores) operation.possible = works(copy);
  if (opcode == Opcode::aastore) operation.typical |= works(write_barrier, type_check);
}

void read_other(Operation& operation) {
  using enum Opcode;
  const auto set = [&](Works typical, Works possible = 0) {
    operation.typical = typical;
    operation.possible = possible;
  };
  switch (operation.bytecode.opcode) {
    case imul ... lmul: return set(works(multiply, shift));
    case ishl ... lushr: return set(works(shift));
    case iand ... land: return set(works(bit_and));
    case ior ... lor: return set(works(bit_or));
    case ixor ... lxor: return set(works(bit_xor));
    // By a constant, they become a multiplication.
    case idiv ... ldiv:
    case irem ... lrem: return set(works(divide, shift), works(multiply, bit_and));
    case fdiv ... ddiv: return set(works(float_divide), floating);
    case frem ... drem: return set(works(library), floating | works(float_divide));
    case fadd ... dadd:
    case fsub ... dsub: return set(works(float_add));
    case fmul ... dmul: return set(works(float_multiply), works(float_add));
    case fcmpl ... dcmpg: return set(works(float_other));
    case i2f ... i2d:
    case l2f ... d2f: return set(works(convert), works(float_other));
    case new_object ... anewarray:
    case multianewarray:
    case invokedynamic: return set(works(allocate), works(store));
    case arraylength: return set(0, works(load));
    case checkcast ... instance_of: return set(works(type_check));
    case monitorenter ... monitorexit: return set(works(lock), works(fence, type_check));
    default: return;
  }
}

bool is_array_access(Bytecode bytecode) {
  return bytecode.is_in(Opcode::iaload, Opcode::saload) ||
         bytecode.is_in(Opcode::iastore, Opcode::sastore);
}

Fit fit_of_access(const Operation& operation, const Instruction& access,
                  std::int32_t header_bytes) {
  const Bytecode bytecode = operation.bytecode;
  const bool is_typical = operation.typical & works(access.work);
  const bool at_fixed_place = !access.is_indexed && access.displacement >= 8;
  if (!access.is_indexed && access.work == load) {
    const bool loads_class = access.displacement == (header_bytes == 8 ? 0 : 8);
    const bool loads_length = access.displacement == header_bytes && access.bytes == 4;
    if (loads_class && ((operation.typical | operation.possible) & works(type_check)))
      return Fit::typical;
    if (loads_length && (is_array_access(bytecode) || bytecode.opcode == Opcode::arraylength)) {
      return Fit::typical;
    }
    if (access.displacement == 0 && (operation.typical & works(lock))) return Fit::typical;
  }
  if (bytecode.opcode == Opcode::arraylength) return Fit::none;
  if (!is_typical) return operation.possible & works(access.work) ? Fit::possible : Fit::none;
  if (bytecode.names_field()) {
    const std::uint32_t offset = operation.reference ? operation.reference->offset : 0;
    if (access.is_indexed) return Fit::none;
    if (offset == 0 || !at_fixed_place) return Fit::possible;
    return std::int64_t{offset} == access.displacement ? Fit::typical : Fit::none;
  }
  constexpr std::uint8_t least_vector_bytes = 16;
  const bool has_size =
      operation.element_bytes == 0 ? access.bytes >= 4 : access.bytes == operation.element_bytes;
  if (access.bytes >= least_vector_bytes || (has_size && access.is_indexed)) return Fit::typical;
  // Short vectors and merged stores are wider than their elements.
  const bool is_element = !at_fixed_place || access.displacement >= header_bytes + 4;
  return is_element && access.bytes >= operation.element_bytes ? Fit::possible : Fit::none;
}

}  // namespace

std::vector<Operation> read_operations(const recording::Body& body) {
  std::vector<Operation> operations;
  auto reference = body.references.begin();
  for (const Bytecode bytecode : split_bytecodes(body.bytecodes)) {
    while (reference != body.references.end() && reference->bci < bytecode.bci) ++reference;
    const bool has_reference = reference != body.references.end() && reference->bci == bytecode.bci;
    Operation& operation =
        operations.emplace_back(Operation{bytecode, has_reference ? &*reference : nullptr});
    if (bytecode.names_method()) {
      read_call(operation);
    } else if (bytecode.names_field()) {
      read_field_access(operation);
    } else if (is_array_access(bytecode)) {
      read_array_access(operation);
    } else {
      read_other(operation);
    }
    if ((bytecode.is_in(Opcode::ifeq, Opcode::jump) ||
         bytecode.is_in(Opcode::ifnull, Opcode::ifnonnull)) &&
        bytecode.bci + 2U < body.bytecodes.size()) {
      const auto byte = [&](int at) { return std::uint8_t(body.bytecodes[bytecode.bci + at]); };
      const auto distance = std::int16_t(byte(1) << 8 | byte(2));
      if (distance < 0) operation.loop_start = bytecode.bci + distance;
    }
    const bool enters_or_leaves =
        bytecode.bci == 0 || bytecode.is_in(Opcode::ireturn, Opcode::void_return);
    if (body.is_synchronized && enters_or_leaves) operation.typical |= works(lock);
  }
  return operations;
}

Fit fit_of(const Operation& operation, const Instruction& instruction, std::int32_t header_bytes) {
  if (instruction.work == load || instruction.work == store) {
    return fit_of_access(operation, instruction, header_bytes);
  }
  if (instruction.work == atomic) {
    // A mark word is an object's first, and a monitor's fields are reached through a tagged
    // pointer.
    const bool is_in_monitor = instruction.displacement % 4 != 0;
    const bool may_lock = instruction.bytes == 8 && !instruction.is_indexed &&
                          (instruction.displacement == 0 || is_in_monitor);
    if (may_lock && (operation.typical & works(lock))) return Fit::typical;
    if (may_lock && is_in_monitor) return Fit::none;
  }
  if (operation.typical & works(instruction.work)) return Fit::typical;
  return operation.possible & works(instruction.work) ? Fit::possible : Fit::none;
}

Work work_of_callee(std::string_view name) {
  constexpr std::pair<std::string_view, Work> parts[] = {{"arraycopy", copy},
                                                         {"_fill", copy},
                                                         {"setmemory", copy},
                                                         {"write_ref", write_barrier},
                                                         {"write_barrier", write_barrier},
                                                         {"barrier_slow", write_barrier},
                                                         {"subtype", type_check},
                                                         {"secondary_supers", type_check},
                                                         {"monitor", lock},
                                                         {"libm", library},
                                                         {"::dsin", library},
                                                         {"::dcos", library},
                                                         {"::dtan", library},
                                                         {"::dlog", library},
                                                         {"::dexp", library},
                                                         {"::dcbrt", library},
                                                         {"::dpow", library},
                                                         {"::drem", library},
                                                         {"::frem", library},
                                                         {"fmod", library},
                                                         {"javatime", library},
                                                         {"mismatch", library},
                                                         {"updatebytes", library},
                                                         {"tolen", library},
                                                         {"muladd", library},
                                                         {"montgomery", library},
                                                         {"implcompress", library},
                                                         {"crypt", library},
                                                         {"codeblock", library},
                                                         {"indexof", compare_arrays}};
  // Since JDK 25 the stubs have the functions' bare names.
  const std::string lower = "::" + lower_case(name);
  const auto* found =
      std::ranges::find_if(parts, [&](auto part) { return contains(lower, part.first); });
  return found == std::end(parts) ? plain : found->second;
}

bool stands_in_for(std::string_view callee, const Operation& operation) {
  const std::string lower = "::" + lower_case(callee);
  const bool is_remainder = lower.ends_with("rem") || contains(lower, "fmod");
  if (!operation.reference) return is_remainder;
  const std::string name = lower_case(operation.reference->name);
  if (name == "nanotime") return lower.ends_with("nanos");
  if (name == "currenttimemillis") return lower.ends_with("millis");
  const bool is_math = operation.reference->holder == "java/lang/Math";
  if (is_math || contains(lower, "libm") || contains(lower, "::d"))
    return is_math && lower.ends_with(name);
  return !is_remainder && !contains(lower, "javatime");
}

}  // namespace jitsight::analysis
