// Follows a reference as a collector's load barrier would, but changes nothing.
#pragma once

#include "hotspot/heap/heap.h"

namespace jitsight::hotspot {

struct Objects;

// A collection may be under way, so the caller checks what it finds.
struct References {
  // Throws if the JVM is not understood.
  static References read(const Memory& memory, const VmStructs& structs, const Objects& objects);

  // The object's newest copy, or 0 for null. A root is never compressed.
  Address in_field(Reader& reader, Address field) const noexcept;
  Address in_root(Reader& reader, Address root) const noexcept;

  Heap heap;
  bool narrow = false;
  Address base{};
  int shift = 0;

  // ZGC's tables of moved objects, one entry for each granule. Older ZGC has one generation.
  struct {
    Address young, old;
    Offset start, alignment_shift, length, entries;
  } forwarding{};

 private:
  Address uncoloured(Reader& reader, std::uint64_t reference) const noexcept;
  Address forwarding_of(Reader& reader, Address table, std::uint64_t position) const noexcept;
  std::uint64_t moved(Reader& reader, Address page, std::uint64_t position) const noexcept;
};

}  // namespace jitsight::hotspot
