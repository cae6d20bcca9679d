// What the heap says of a thread: its name, and the lock that it waits for. Safe in a signal
// handler. A collection may move the objects, so what was read counts only if `epoch` has a value
// before, and the same one afterwards.
#pragma once

#include <span>

#include "hotspot/heap/objects.h"
#include "hotspot/heap/references.h"

namespace jitsight::hotspot {

// A thread also parks to wait for work, a condition or a result. These are the waits for a lock.
// What it parks on is one of them, or an inner class such as ReentrantLock$NonfairSync.
inline constexpr std::string_view lock_classes[] = {
    "java/util/concurrent/locks/ReentrantLock", "java/util/concurrent/locks/ReentrantReadWriteLock",
    "java/util/concurrent/locks/StampedLock", "java/util/concurrent/Semaphore"};

struct ThreadObjects {
  // Throws if the JVM is not understood.
  static ThreadObjects read(const Memory& memory, const VmStructs& structs, const Vm& vm);

  // Empty during a pause.
  std::optional<std::uint64_t> epoch(const Memory& memory) const noexcept;

  // Its java.lang.Thread. `thread` is a JavaThread, here and below.
  Address object_of(Reader& reader, Address thread) const noexcept;

  // The String, or 0.
  Address name_of(const Memory& memory, Address thread) const noexcept;

  // In modified UTF-8, cut off where `to` ends. Returns the length.
  std::optional<std::size_t> copy_string(const Memory& memory, Address string,
                                         std::span<std::uint8_t> to) const noexcept;

  struct ParkedOn {
    const std::string_view* type;  // One of `lock_classes`.
    Address lock;
    Address owner;  // 0 if it is free, shared, or held by a virtual thread or one that has ended.
  };
  std::optional<ParkedOn> lock_parked_on(const Memory& memory, Address thread) const noexcept;
  std::optional<ParkedOn> lock_of_blocker(const Memory& memory, Address object) const noexcept;

  Objects objects;
  References references;
  Address in_pause{}, string_class{};
  Offset thread_object = 0, name = 0, park_blocker = 0, java_thread = 0;
  Offset string_value = 0, string_coder = 0;  // JDK 8 has no coder.

 private:
  Address field_of_thread(Reader& reader, Address thread, Offset field) const noexcept;
  Offset owner_field(const Memory& memory, Address lock_class) const noexcept;
};

}  // namespace jitsight::hotspot
