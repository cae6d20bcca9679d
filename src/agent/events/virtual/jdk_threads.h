// What the JDK's classes say about virtual threads, through JNI.
#pragma once

#include <jni.h>

#include <map>
#include <optional>

#include "base/address.h"

namespace jitsight::agent {

enum class Unmounted : std::uint8_t { waiting, at_monitor, runnable };

struct JdkThreads {
  // Only once the JVM has a virtual thread, since this would otherwise initialise their classes.
  // Empty if they are not as expected.
  static std::optional<JdkThreads> find(JNIEnv& jni);

  // Global references, which are never deleted.
  Address containers;
  Address unowned;                           // 0 under -Djdk.trackAllThreads=false.
  std::map<std::int32_t, Unmounted> states;  // By the value of VirtualThread.state.
};

}  // namespace jitsight::agent
