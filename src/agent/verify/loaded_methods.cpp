#include "agent/verify/loaded_methods.h"

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "base/error.h"

namespace jitsight::agent {
namespace {

std::string take_text(jvmtiEnv& jvmti, char* text) {
  std::string copy = text ? text : "";
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(text));
  return copy;
}

// JVMTI writes "LFoo$$Lambda.0x1234;" for the class that the JVM calls "Foo$$Lambda+0x1234". Before
// JDK 15 it writes "LFoo$$Lambda$1/1234;" for "Foo$$Lambda$1".
std::string own_name(std::string_view signature) {
  std::string name(signature.substr(1, signature.size() - 2));
  std::ranges::replace(name, '.', '+');
  const std::size_t slash = name.rfind('/');
  if (slash != std::string::npos && name[slash + 1] >= '0' && name[slash + 1] <= '9')
    name.resize(slash);
  return name;
}

template <typename Function>
Function* jvm_function(JNIEnv& jni, const char* name) {
  Dl_info info{};
  ::dladdr(reinterpret_cast<void*>(jni.functions->GetVersion), &info);
  void* function = ::dlsym(::dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  if (function) return reinterpret_cast<Function*>(function);
  throw Error(std::string("this JVM's methods cannot be listed, because it does not export ") +
              name + ". jitsight knows HotSpot in " + hotspot::tested_versions_text + ".");
}

}  // namespace

void LoadedMethods::for_each_class(
    const std::function<bool(jclass, std::string_view)>& visit) const {
  jvmtiEnv& jvmti = jvm_.jvmti();
  jint count = 0;
  jclass* classes = nullptr;
  if (jvmti.GetLoadedClasses(&count, &classes) != JVMTI_ERROR_NONE)
    throw Error("the JVM did not list its classes. It may be ending, or out of memory.");
  jni_.EnsureLocalCapacity(count + 16);
  jni_.ExceptionClear();
  for (jclass loaded : std::span(classes, count)) {
    jint status = 0;
    char* signature = nullptr;
    jvmti.GetClassStatus(loaded, &status);
    const bool keep = (status & JVMTI_CLASS_STATUS_PREPARED) != 0 &&
                      jvmti.GetClassSignature(loaded, &signature, nullptr) == JVMTI_ERROR_NONE &&
                      visit(loaded, own_name(take_text(jvmti, signature)));
    if (!keep) jni_.DeleteLocalRef(loaded);
  }
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(classes));
}

// With the functions that libjvm exports for the bytecode verifier. JVMTI would make an id for each
// method, and never free it. These texts are freed when the thread leaves the JVM.
std::string LoadedMethods::list() const {
  using TextOfMethod = const char*(JNIEnv*, jclass, jint);
  auto* count_methods = jvm_function<jint(JNIEnv*, jclass)>(jni_, "JVM_GetClassMethodsCount");
  auto* name_of = jvm_function<TextOfMethod>(jni_, "JVM_GetMethodIxNameUTF");
  auto* descriptor_of = jvm_function<TextOfMethod>(jni_, "JVM_GetMethodIxSignatureUTF");
  std::string text;
  for_each_class([&](jclass loaded, std::string_view holder) {
    for (jint i = 0; i < count_methods(&jni_, loaded); ++i) {
      (text += holder) += '\0';
      (text += name_of(&jni_, loaded, i)) += '\0';
      (text += descriptor_of(&jni_, loaded, i)) += '\0';
    }
    return false;
  });
  return text;
}

std::vector<jmethodID> LoadedMethods::find(const std::set<MethodName>& names) const {
  jvmtiEnv& jvmti = jvm_.jvmti();
  std::vector<jmethodID> found;
  for_each_class([&](jclass loaded, std::string_view holder) {
    const auto first = names.lower_bound({std::string(holder), ""});
    jint count = 0;
    jmethodID* methods = nullptr;
    if (first == names.end() || first->holder != holder ||
        jvmti.GetClassMethods(loaded, &count, &methods) != JVMTI_ERROR_NONE) {
      return false;
    }
    for (jmethodID method : std::span(methods, count)) {
      char* name = nullptr;
      jvmti.GetMethodName(method, &name, nullptr, nullptr);
      if (names.contains({first->holder, take_text(jvmti, name)})) found.push_back(method);
    }
    jvmti.Deallocate(reinterpret_cast<unsigned char*>(methods));
    return true;
  });
  return found;
}

}  // namespace jitsight::agent
