#include "hotspot/frames/monitors.h"
#include "hotspot/layout/vm_structs.h"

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
  monitors.object_ = structs.offset_of("ObjectMonitor::_object");
  const auto stack = structs.offset_of("JavaThread::_lock_stack"),
             top = structs.offset_of("LockStack::_top"),
             base = structs.offset_of("LockStack::_base[0]");
  if (stack && top && base) {
    monitors.lock_stack_top_ = *stack + *top;
    monitors.lock_stack_base_ = *stack + *base;
  }
  return monitors;
}

}  // namespace jitsight::hotspot
