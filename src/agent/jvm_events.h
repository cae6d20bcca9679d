// The events that the JVM reports by itself, with no signal: alloc, live and lock.
#pragma once

#include <optional>

#include "agent/allocations.h"
#include "agent/heap_census.h"
#include "agent/locks.h"
#include "base/settings.h"

namespace jitsight::agent {

// All but `live_objects`, `notice` and `thread_started` is for one thread at a time, which is
// attached to the JVM.
class JvmEvents {
 public:
  // Throws if this JVM cannot give what the settings ask for.
  JvmEvents(Jvm& jvm, JNIEnv& jni, const Settings& settings, const Client& client,
            bool is_at_launch);

  // Null unless the settings track objects and the JVM can.
  LiveObjects* live_objects() { return live_ ? &*live_ : nullptr; }

  // What the user should know by now.
  std::optional<recording::Notice> notice() const;

  void start(JNIEnv& jni);
  void look_after(JNIEnv& jni);
  void stop(JNIEnv& jni);
  void thread_started(JNIEnv& jni, std::string_view name);

  // The samples of `live`, once the ring is empty. It may wait for a collection.
  LiveReport find_live_objects(JNIEnv& jni, FileEnd end) { return census_->take(jni, end); }

  void release_objects(JNIEnv& jni);

 private:
  const Jvm& jvm_;
  std::optional<LiveObjects> live_;
  std::optional<HeapCensus> census_;
  std::optional<Locks> locks_;
  std::optional<Allocations> allocations_;
  std::atomic<bool> misses_parks_ = false;
};

}  // namespace jitsight::agent
