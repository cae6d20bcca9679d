#pragma once

#include "base/error.h"
#include "hotspot/vm_structs.h"

namespace jitsight::hotspot {

// Follows the JVM's static fields by name. Throws if one is not exported.
class Statics {
 public:
  Statics(const Memory& memory, const VmStructs& structs) : reader(memory), structs_(structs) {}

  Address where(std::string_view name) const { return require(structs_.address_of(name), name); }
  Address pointer(std::string_view name) { return reader.address_at(where(name)); }
  std::int32_t offset(std::string_view name) const {
    return require(structs_.offset_of(name), name);
  }
  Address field(Address object, std::string_view name) const { return object + offset(name); }

  Reader reader;

 private:
  template <typename T>
  static T require(std::optional<T> value, std::string_view name) {
    if (!value) throw Error("it does not export " + std::string(name));
    return *value;
  }

  const VmStructs& structs_;
};

}  // namespace jitsight::hotspot
