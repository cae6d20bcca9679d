#include "hotspot/frames/monitors.h"

#include "hotspot/frames/thread.h"

namespace jitsight::hotspot {

Address Monitors::root_of_object(const Memory& memory, const Vm& vm, Address monitor) const {
  if (!object_) return {};
  const bool is_handle = vm.version >= 16;
  return is_handle ? memory.address_at(monitor + *object_).value_or(Address{}) : monitor + *object_;
}

// HotSpot: ObjectMonitor::_owner, share/runtime/objectMonitor.hpp.
Monitors::Owner Monitors::owner_of(const Memory& memory, Address monitor) const {
  constexpr std::uint64_t anonymous = 1, being_deflated = 2;
  const auto word_at = [&](Address at) { return memory.address_at(at).value_or(Address{}); };
  const Address word = word_at(monitor + owner_);
  Owner owner;
  if (word.value > being_deflated) {
    owner_id_ ? void(owner.id = std::int64_t(word.value)) : void(owner.thread_or_stack = word);
  } else if (word.value == anonymous && object_ && lock_stack_top_) {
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
