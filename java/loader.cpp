// libjitsight-java.so, by which the Java API reaches an agent that exports no JNI function.
#include <dlfcn.h>
#include <jni.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace {

constexpr const char* agent_name = "libjitsight.so";

// An agent that is there already has this soname, whatever its path. It is never unloaded.
void* open_agent() {
  if (void* loaded = ::dlopen(agent_name, RTLD_NOW | RTLD_NOLOAD)) return loaded;
  Dl_info self{};
  ::dladdr(reinterpret_cast<void*>(open_agent), &self);
  const char* slash = std::strrchr(self.dli_fname, '/');
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s%s", slash ? int(slash + 1 - self.dli_fname) : 0,
                self.dli_fname, agent_name);
  return ::dlopen(path.data(), RTLD_NOW);
}

}  // namespace

// Always fails: the JVM gives a library that loads to one class loader, and refuses it to the rest.
extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void*) {
  using Attach = jint(JavaVM*, const char*, void*);
  void* agent = open_agent();
  auto* attach = agent ? reinterpret_cast<Attach*>(::dlsym(agent, "Agent_OnAttach")) : nullptr;
  if (attach && attach(vm, "java-api", nullptr) == JNI_OK) return JNI_ERR;

  std::array<char, PATH_MAX> cause{};
  std::snprintf(cause.data(), cause.size(), "%s",
                attach ? "the agent in this JVM did not accept the Java API" : ::dlerror());
  JNIEnv* jni = nullptr;
  vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6);
  if (jclass error = jni->FindClass("java/lang/UnsatisfiedLinkError"))
    jni->ThrowNew(error, cause.data());
  return JNI_ERR;
}
