// Which monitor a thread is trying to enter, and which thread holds it. The answers race with the
// threads, so they may be a moment old.
#pragma once

#include <optional>

#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

class Monitors {
 public:
  // Empty if this JVM does not export what is needed.
  static std::optional<Monitors> resolve(const VmStructs& structs);

  // 0 if there is none.
  Address pending(const Memory& memory, Address thread) const noexcept {
    return memory.address_at(thread + pending_).value_or(Address{});
  }

  // HotSpot names an owner in one of four ways.
  struct Owner {
    Address thread_or_stack;  // Its JavaThread, or the place on its stack where it locked.
    std::int64_t id = 0;      // From JDK 24, the id of its Thread.
    Address locked_object;    // It locked before there was a monitor, and lists the object itself.

    bool is_known() const { return thread_or_stack || id != 0 || locked_object; }
  };

  // Where the monitor keeps the reference to its object, or 0.
  Address root_of_object(const Memory& memory, const Vm& vm, Address monitor) const;

  Owner owner_of(const Memory& memory, Address monitor) const;
  bool is_owner(const Memory& memory, const Vm& vm, Address thread, const Owner& owner) const;

 private:
  bool lists(const Memory& memory, Address thread, Address object) const;

  Offset pending_ = 0, owner_ = 0;
  std::optional<Offset> object_, owner_id_, stack_locker_, lock_stack_top_, lock_stack_base_;
};

}  // namespace jitsight::hotspot
