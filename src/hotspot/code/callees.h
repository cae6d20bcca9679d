// The methods that a compilation may have inlined, found by following the invokes of its bytecodes.
// Before JDK 23, code that was compiled before an attach does not list them.
#pragma once

#include <span>
#include <vector>

#include "hotspot/code/pool.h"

namespace jitsight::hotspot {

// What it finds is alive while the compiled code is, since a resolved invoke keeps its class
// loaded.
class Callees {
 public:
  // Throws if the JVM does not export what this needs.
  Callees(const Vm& vm, const VmStructs& structs, const Pool& pool);

  // Nearest first, without `known`. `metadata` is the code's table, which has the classes that it
  // tests receivers for.
  std::vector<Address> find(const Memory& memory, std::span<const Address> known,
                            std::span<const Address> metadata, std::size_t largest_callee) const;

 private:
  bool is_class(const Memory& memory, Address metadata) const;
  bool extends(const Memory& memory, Address klass, Address ancestor) const;
  Address declared_in(const Memory& memory, Address klass, const PoolEntry& wanted) const;
  Address look_up(const Memory& memory, Address klass, const PoolEntry& wanted) const;

  const Vm& vm_;
  const Pool& pool_;
  const Offset methods_, superclass_;
};

}  // namespace jitsight::hotspot
