// Which virtual thread a carrier is running, without JVMTI's events for each mount.
#pragma once

#include "hotspot/layout/vm.h"

namespace jitsight::hotspot {

// Thread.setCurrentThread writes these fields. HotSpot: share/runtime/javaThread.hpp.
struct MountedThread {
  // For a thread that stands still. Its Thread.getId if it is virtual, 0 if it is not, and empty if
  // that cannot be told now.
  std::optional<std::int64_t> id(const Memory& memory, const Vm& vm, Address thread) const noexcept;

  std::optional<Offset> id_in_thread;  // JavaThread::_monitor_owner_id, from JDK 24.
  std::optional<Offset> handle;        // JavaThread::_vthread
  Offset id_in_object = 0;             // Thread.tid
};

}  // namespace jitsight::hotspot
