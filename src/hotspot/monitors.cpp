#include "hotspot/monitors.h"

#include "hotspot/thread.h"
#include "hotspot/vm_structs.h"

namespace jitsight::hotspot {

std::optional<Monitors> Monitors::resolve(const VmStructs& structs) {
  const auto pending = structs.offset_of("JavaThread::_current_pending_monitor"),
             owner = structs.offset_of("ObjectMonitor::_owner");
  if (!pending || !owner) return std::nullopt;
  Monitors monitors;
  monitors.pending_ = *pending;
  monitors.owner_ = *owner;
  monitors.owner_id_ = structs.offset_of("JavaThread::_monitor_owner_id");
  monitors.stack_locker_ = structs.offset_of("ObjectMonitor::_stack_locker");
  const auto stack = structs.offset_of("JavaThread::_lock_stack"),
             top = structs.offset_of("LockStack::_top"),
             base = structs.offset_of("LockStack::_base[0]");
  if (stack && top && base) {
    monitors.object_ = structs.offset_of("ObjectMonitor::_object");
    monitors.lock_stack_top_ = *stack + *top;
    monitors.lock_stack_base_ = *stack + *base;
  }
  return monitors;
}

// HotSpot: ObjectMonitor::_owner, share/runtime/objectMonitor.hpp.
Monitors::Owner Monitors::owner_of(const Memory& memory, Address monitor) const {
  constexpr std::uint64_t anonymous = 1, being_deflated = 2;
  const auto word_at = [&](Address at) { return memory.address_at(at).value_or(Address{}); };
  const Address word = word_at(monitor + owner_);
  Owner owner;
  if (word.value > being_deflated) {
    owner_id_ ? void(owner.id = std::int64_t(word.value)) : void(owner.thread_or_stack = word);
  } else if (word.value == anonymous && object_) {
    if (stack_locker_) owner.thread_or_stack = word_at(monitor + *stack_locker_);
    // ZGC colours this reference, which then matches no thread's.
    if (const Address handle = word_at(monitor + *object_)) owner.locked_object = word_at(handle);
  }
  return owner;
}

bool Monitors::is_owner(const Memory& memory, const Vm& vm, Address thread,
                        const Owner& owner) const {
  if (owner.id != 0) return memory.read<std::int64_t>(thread + *owner_id_) == owner.id;
  if (owner.thread_or_stack) {
    return owner.thread_or_stack == thread ||
           thread_stack(memory, vm, thread).contains(owner.thread_or_stack);
  }
  return owner.locked_object && lists(memory, thread, owner.locked_object);
}

// The top is an offset in the thread. HotSpot: share/runtime/lockStack.hpp.
bool Monitors::lists(const Memory& memory, Address thread, Address object) const {
  constexpr Offset most_bytes = 8 * 8;
  const Offset top = std::min(memory.read<Offset>(thread + *lock_stack_top_).value_or(0),
                              *lock_stack_base_ + most_bytes);
  for (Offset at = *lock_stack_base_; at < top; at += 8) {
    if (memory.address_at(thread + at) == object) return true;
  }
  return false;
}

}  // namespace jitsight::hotspot
