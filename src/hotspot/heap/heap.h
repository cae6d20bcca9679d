// The Java heap, as far as is needed to tell the program's data from the JVM's bookkeeping.
#pragma once

#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

// The size of an object's header: 8, 12 or 16.
std::uint8_t object_header_bytes(const VmStructs& structs);

struct Heap {
  // Throws if the JVM is not understood.
  static Heap read(const Memory& memory, const VmStructs& structs, const Vm& vm);

  // Changes whenever objects may have started to move.
  std::uint64_t collection_stamp(const Memory& memory) const noexcept;

  // Whether this thread's barriers are at work for a concurrent cycle of G1 or Shenandoah. They
  // then read fields that the program does not, and Shenandoah moves objects.
  bool barriers_are_active(const Memory& memory, Address thread) const noexcept;

  // The part of the thread's allocation buffer that is in use, and where the buffer ends.
  struct Allocations {
    Address start, top, end;
  };
  Allocations allocations(const Memory& memory, Address thread) const noexcept;

  // Whether an access of `bytes` at `offset` has the shape of one to a header or an array's length.
  bool fits_header(std::int32_t offset, unsigned bytes) const noexcept;

  // Whether it is one, given the word of the supposed object that holds its class.
  bool is_header(const Memory& memory, std::int32_t offset,
                 std::uint64_t class_word) const noexcept;

  // Whether the object's class is one of java.util.concurrent.atomic, or extends one. Their stores
  // are all meant for other threads, and the compiler's record does not always say whose they are.
  bool is_atomic_object(const Memory& memory, const Vm& vm, Address object) const noexcept;

  Address class_in(std::uint64_t class_word) const noexcept;

  AddressRange bounds;
  Address collections, good_colour;
  Offset barrier_state = 0;
  Offset tlab_start, tlab_top, tlab_end;

  Offset class_word_at, header_bytes;
  std::uint8_t class_in_word;  // As a shift.
  bool narrow_classes;
  Address class_base;
  int class_shift;
  Offset layout_helper, super_check, superclass;
  bool colours_references;  // ZGC
  bool shifts_references;   // Generational ZGC
  Address load_colour;      // ZGC's variable with the bit of references that are up to date.
};

// Whether the compiled instruction at `pc` stands for a virtual call that was made an intrinsic.
// Of the stores, those are Unsafe's, and a release store is an ordinary instruction.
bool is_from_intrinsic_call(const Memory& memory, const Vm& vm, Address pc) noexcept;

}  // namespace jitsight::hotspot
