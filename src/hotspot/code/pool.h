// What a bytecode's operand names, from the constant pool and the cache of what has been resolved.
#pragma once

#include <optional>

#include "base/bytecodes.h"
#include "hotspot/code/method.h"

namespace jitsight::hotspot {

struct PoolEntry {
  Address holder, name{}, descriptor{};  // Symbols. A class has only the first.
  std::uint32_t field_offset = 0;        // 0 if it has not been resolved.
  bool is_volatile = false;
};

class Pool {
 public:
  // Throws if the JVM does not export what this needs.
  Pool(const Vm& vm, const VmStructs& structs);

  // Empty if the bytecode names no field, method or class.
  std::optional<PoolEntry> entry(const Memory& memory, const MethodView& method,
                                 Bytecode bytecode) const;

  // The class that an invoke names. 0 if the JVM has not resolved it, and so has never run it.
  Address invoked_class(const Memory& memory, const MethodView& method, Bytecode invoke) const;

 private:
  // The entries are in the cache itself, or from JDK 22 in an array that it points to.
  struct Table {
    Address entry(Reader& reader, Address cache, std::int64_t index) const {
      return (array ? reader.address_at(cache + *array) : cache) + first + index * entry_size;
    }

    std::optional<Offset> array;
    Offset first, entry_size, pool_index;
  };

  Address slot(const MethodView& method, std::int64_t index) const;
  Address class_name(Reader& reader, const MethodView& method, std::int64_t index) const;

  const Vm& vm_;
  Offset cache_;
  Table fields_, methods_;
  Offset field_offset_, field_flags_;
  std::uint32_t volatile_mask_;
  std::optional<Offset> resolved_classes_;  // Up to JDK 8, the pool's own slots hold the pointers.
};

}  // namespace jitsight::hotspot
