// Reads the fields of objects by name, from a thread that the JVM does not know about.
#pragma once

#include <map>

#include "hotspot/heap/references.h"
#include "hotspot/layout/boot_classes.h"

namespace jitsight::hotspot {

// Null, a missing field and a failed read all give 0. What was read counts only if no collection
// has come between. Names must be literals, since they are told apart by address.
class ObjectReader {
 public:
  using Offsets = std::map<std::pair<Address, const char*>, Offset>;  // By class and name.

  ObjectReader(const Memory& memory, const VmStructs& structs, const Objects& objects,
               const References& references, Offsets& offsets)
      : memory_(memory),
        structs_(structs),
        objects_(objects),
        references_(references),
        offsets_(offsets),
        reader_(memory) {}

  // The low bits of a global reference are a tag (share/runtime/jniHandles.hpp).
  Address resolve(Address handle) {
    return handle ? references_.in_root(reader_, {handle.value & ~std::uint64_t{3}}) : Address{};
  }

  Address reference(Address object, const char* field) {
    const Offset offset = offset_of(object, field);
    return offset ? references_.in_field(reader_, object + offset) : Address{};
  }

  template <typename T>
  T value(Address object, const char* field) {
    const Offset offset = offset_of(object, field);
    return offset ? reader_.read<T>(object + offset) : T{};
  }

  // Of references.
  struct Array {
    Address elements;
    std::uint32_t length = 0;
  };

  Array array(Address object) {
    const auto found = object ? objects_.at(memory_, object) : std::nullopt;
    if (!found || found->elements_at == 0) return {};
    return {object + found->elements_at,
            reader_.read<std::uint32_t>(object + objects_.heap.header_bytes)};
  }

  Address element(Array array, std::uint64_t index) {
    return references_.in_field(
        reader_, array.elements + std::int64_t(index) * (references_.narrow ? 4 : 8));
  }

 private:
  Offset offset_of(Address object, const char* field) {
    constexpr std::size_t most_offsets = 4096;
    if (!object) return 0;
    const Address klass =
        objects_.heap.class_in(reader_.read<std::uint64_t>(object + objects_.heap.class_word_at));
    if (const auto known = offsets_.find({klass, field}); known != offsets_.end())
      return known->second;
    const auto found = objects_.at(memory_, object);
    if (!found || found->klass != klass || found->elements_at != 0) return 0;
    if (offsets_.size() == most_offsets) offsets_.clear();
    return offsets_[{klass, field}] = search(klass, field);
  }

  Offset search(Address klass, const char* field) {
    constexpr int most_superclasses = 32;
    BootClasses classes(memory_, structs_, objects_.vm);
    for (int i = 0; i < most_superclasses && klass; ++i) {
      if (const Offset offset = classes.optional_field(objects_, klass, field)) return offset;
      klass = reader_.address_at(klass + objects_.heap.superclass);
    }
    return 0;
  }

  const Memory& memory_;
  const VmStructs& structs_;
  const Objects& objects_;
  const References& references_;
  Offsets& offsets_;
  Reader reader_;
};

}  // namespace jitsight::hotspot
