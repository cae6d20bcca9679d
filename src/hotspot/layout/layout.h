// Where this JVM keeps what a walk reads. All differences between releases end here.
#pragma once

#include <cstdint>
#include <optional>

#include "base/memory.h"

namespace jitsight::hotspot {

class VmStructs;

using Offset = std::int32_t;

// A signed integer or a pointer, whose width differs between releases. Width 0: there is none.
struct Number {
  Offset offset = 0;
  std::uint8_t width = 0;

  std::int64_t of(Reader& reader, Address object) const noexcept {
    switch (width) {
      case 0: return 0;
      case 2: return reader.read<std::int16_t>(object + offset);
      case 4: return reader.read<std::int32_t>(object + offset);
      default: return reader.read<std::int64_t>(object + offset);
    }
  }
};

// A part of a code blob: at `pointer`, or at the blob itself if there is none, plus two distances.
struct Part {
  Number pointer, distance, further;

  Address of(Reader& reader, Address blob) const noexcept {
    const Address base = pointer.width ? reader.address_at(blob + pointer.offset) : blob;
    // The only distances of 16 bits are unsigned.
    const auto more = further.of(reader, blob) & (further.width == 2 ? 0xffff : -1);
    return base + distance.of(reader, blob) + more;
  }
};

struct Layout {
  // Throws an Error that names the first field that is missing.
  static Layout resolve(const VmStructs& structs);

  struct {
    Offset used, size;
  } heap_block;
  struct {
    Offset name, size, frame_words, oop_maps;
    Number frame_complete;
    Part code;
  } blob;
  struct {
    Offset method, compile_id, level, orig_pc;
    Part verified_entry, stubs, deopt_handler, deopt_mh_handler, pcs, pcs_end, scopes, metadata;
  } nmethod;
  Offset oop_map_count;
  struct {
    Offset pc, scope, size;
  } pc_desc;
  struct {
    Offset const_method, constants, flags, code_size, name_index, signature_index, bytecodes;
  } method;
  struct {
    Offset holder, slots, source_index;
    bool source_index_in_holder;
  } pool;
  Offset klass_name, klass_pool;
  struct {
    Offset length, body, hash;
  } symbol;
  struct {
    Offset state, anchor, stack_base, stack_size, os_thread, tid, pthread, unpacking;
  } thread;
  struct {
    Offset sp, pc, fp;
  } anchor;
  Offset call_wrapper_anchor;
  struct {
    Offset count, elements, element_size, method, bci, caller, frame_size;
  } unpacking;
};

}  // namespace jitsight::hotspot
