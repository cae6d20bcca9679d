#pragma once

#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {

// Follows the JVM's static fields by name. Throws if one is not exported.
class Statics {
 public:
  Statics(const Memory& memory, const VmStructs& structs) : reader(memory), structs_(structs) {}

  Address where(std::string_view name) const { return exported(structs_.address_of(name), name); }
  Address pointer(std::string_view name) { return reader.address_at(where(name)); }
  std::int32_t offset(std::string_view name) const { return structs_.require_offset(name); }
  Address field(Address object, std::string_view name) const { return object + offset(name); }

  Reader reader;

 private:
  const VmStructs& structs_;
};

// The byte that is set while a collection has stopped the application.
inline Address pause_flag(Statics& statics, const VmStructs& structs) {
  return statics.field(statics.pointer("Universe::_collectedHeap"),
                       structs.offset_of("CollectedHeap::_is_stw_gc_active")
                           ? "CollectedHeap::_is_stw_gc_active"
                           : "CollectedHeap::_is_gc_active");
}

}  // namespace jitsight::hotspot
