#include "agent/events/trace/virtual_thread_list.h"

#include "agent/events/trace/jvmti_lists.h"

namespace jitsight::agent {
namespace {

// HotSpot: share/prims/jvmtiExtensions.cpp.
jvmtiExtensionFunction find_extension(jvmtiEnv& jvmti, std::string_view id) {
  jint count = 0;
  jvmtiExtensionFunctionInfo* infos = nullptr;
  jvmtiExtensionFunction found = nullptr;
  if (jvmti.GetExtensionFunctions(&count, &infos) != JVMTI_ERROR_NONE) return found;
  for (const jvmtiExtensionFunctionInfo& info : take_list(jvmti, infos, count)) {
    if (take_text(jvmti, info.id) == id) found = info.func;
    take_text(jvmti, info.short_description);
    take_list(jvmti, info.errors, info.error_count);
    for (const jvmtiParamInfo& parameter : take_list(jvmti, info.params, info.param_count))
      take_text(jvmti, parameter.name);
  }
  return found;
}

// Null if `object` is, or if the call fails.
template <typename... Arguments>
jobject call(JNIEnv& jni, jobject object, const char* name, const char* descriptor,
             Arguments... arguments) {
  jmethodID method =
      object ? jni.GetMethodID(jni.GetObjectClass(object), name, descriptor) : nullptr;
  jobject result = method ? jni.CallObjectMethod(object, method, arguments...) : nullptr;
  jni.ExceptionClear();
  return result;
}

void add_stream(JNIEnv& jni, jobject stream, std::vector<jobject>& list) {
  constexpr jlong most = 5000;
  auto* array =
      jobjectArray(call(jni, call(jni, stream, "limit", "(J)Ljava/util/stream/Stream;", most),
                        "toArray", "()[Ljava/lang/Object;"));
  const jsize length = array ? jni.GetArrayLength(array) : 0;
  jni.EnsureLocalCapacity(length + 64);
  jni.ExceptionClear();
  for (jsize i = 0; i < length; ++i) list.push_back(jni.GetObjectArrayElement(array, i));
}

}  // namespace

std::vector<jthread> list_virtual_threads(jvmtiEnv& jvmti, JNIEnv& jni,
                                          const std::vector<jthread>& carriers) {
  constexpr std::size_t most_threads = 20'000, most_containers = 200;
  static const jvmtiExtensionFunction mounted_on =
      find_extension(jvmti, "com.sun.hotspot.functions.GetVirtualThread");
  std::vector<jthread> threads;
  for (jthread carrier : carriers) {
    jthread mounted = nullptr;
    if (mounted_on && mounted_on(&jvmti, carrier, &mounted) == JVMTI_ERROR_NONE && mounted)
      threads.push_back(mounted);
  }

  jclass type = jni.FindClass("jdk/internal/vm/ThreadContainers");
  jmethodID root =
      type ? jni.GetStaticMethodID(type, "root", "()Ljdk/internal/vm/ThreadContainer;") : nullptr;
  std::vector<jobject> containers{root ? jni.CallStaticObjectMethod(type, root) : nullptr};
  jni.ExceptionClear();
  for (std::size_t i = 0;
       i < std::min(containers.size(), most_containers) && threads.size() < most_threads; ++i) {
    add_stream(jni, call(jni, containers[i], "threads", "()Ljava/util/stream/Stream;"), threads);
    add_stream(jni, call(jni, containers[i], "children", "()Ljava/util/stream/Stream;"),
               containers);
  }
  return threads;
}

}  // namespace jitsight::agent
