#include "agent/events/virtual/jdk_threads.h"

#include "agent/jvm/local_frame.h"

namespace jitsight::agent {
namespace {

// Releases differ in which of these they have, and in their values.
constexpr std::pair<const char*, Unmounted> state_names[] = {
    {"PARKED", Unmounted::waiting},     {"TIMED_PARKED", Unmounted::waiting},
    {"WAIT", Unmounted::waiting},       {"TIMED_WAIT", Unmounted::waiting},
    {"BLOCKED", Unmounted::at_monitor}, {"RUNNABLE", Unmounted::runnable},
    {"UNPARKED", Unmounted::runnable},  {"YIELDED", Unmounted::runnable},
    {"UNBLOCKED", Unmounted::runnable}};

struct StaticField {
  StaticField(JNIEnv& jni, const char* class_name, const char* name, const char* descriptor)
      : holder(jni.FindClass(class_name)),
        id(holder ? jni.GetStaticFieldID(holder, name, descriptor) : nullptr) {
    jni.ExceptionClear();
  }

  jclass holder;
  jfieldID id;
};

Address set_in(JNIEnv& jni, const char* class_name, const char* name) {
  const StaticField set(jni, class_name, name, "Ljava/util/Set;");
  return set.id ? Address::of(jni.NewGlobalRef(jni.GetStaticObjectField(set.holder, set.id)))
                : Address{};
}

}  // namespace

std::optional<JdkThreads> JdkThreads::find(JNIEnv& jni) {
  const LocalFrame frame(jni, 32);
  constexpr const char* containers = "jdk/internal/vm/ThreadContainers";
  JdkThreads found{set_in(jni, containers, "CONTAINER_REGISTRY"), {}, {}};
  const StaticField tracks_all(jni, containers, "TRACK_ALL_THREADS", "Z");
  if (tracks_all.id && jni.GetStaticBooleanField(tracks_all.holder, tracks_all.id))
    found.unowned = set_in(
        jni, "jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer", "VTHREADS");
  for (const auto& [name, meaning] : state_names) {
    const StaticField state(jni, "java/lang/VirtualThread", name, "I");
    if (state.id) found.states[jni.GetStaticIntField(state.holder, state.id)] = meaning;
  }
  return found.containers && !found.states.empty() ? std::optional(found) : std::nullopt;
}

}  // namespace jitsight::agent
