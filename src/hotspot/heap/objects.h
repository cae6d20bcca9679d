// From an address in the heap to its object, class and field.
#pragma once

#include "base/member.h"
#include "hotspot/heap/heap.h"

namespace jitsight::hotspot {

struct Object {
  bool contains(Address byte) const { return std::uint64_t(byte - start) < bytes; }

  Address start, klass;
  std::uint64_t bytes;
  std::uint8_t elements_at;  // 0 unless it is an array.
  bool is_mirror;            // A java.lang.Class, which holds its class's static fields.
};

struct Member {
  MemberKind kind;
  Address type, name;  // Symbols. Only a field has a name.
};

// None of this is safe from a collection, unless the calling thread is in Java code.
struct Objects {
  // Throws if the JVM is not understood.
  static Objects read(const Memory& memory, const VmStructs& structs, const Vm& vm);

  // Empty unless there is a header with a real class.
  std::optional<Object> at(const Memory& memory, Address start) const noexcept;

  // The object that holds `byte`, if one of `hints` refers to it or its header is close by. The
  // first hint is the likeliest, and the only one that may be a locked object.
  std::optional<Object> around(const Memory& memory, Address byte,
                               std::span<const Address> hints) const noexcept;

  // The class whose member lies at `offset`: for a static field, that is not the object's own.
  Address holder_of(const Memory& memory, const Object& object,
                    std::uint64_t offset) const noexcept;
  Member member_of(const Memory& memory, const Object& object, std::uint64_t offset) const noexcept;

  // What a JNI reference points to. ZGC brings a reference up to date only when it is used.
  struct Referent {
    Address address;  // 0 if the object is gone.
    bool is_current;
  };
  Referent referent(const Memory& memory, Address handle) const noexcept;

  // Older ZGC has three addresses for each byte.
  std::int64_t distance(Address one, Address other) const {
    return std::int64_t((one.value & position_mask) - (other.value & position_mask));
  }

  const Vm& vm;
  Heap heap;
  std::uint64_t position_mask = ~std::uint64_t{0};
  bool narrow_references = false;
  Address reference_base{};
  int reference_shift = 0;
  std::uint32_t alignment = 8;

  Offset first_super = 0, mirror_class = 0, mirror_words = 0;
  Offset fields = 0, field_count = 0;  // No count: the fields are a stream of compressed ints.
};

}  // namespace jitsight::hotspot
