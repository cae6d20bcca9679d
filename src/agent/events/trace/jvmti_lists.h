// What JVMTI says of classes and methods, as values that free themselves.
#pragma once

#include <jvmti.h>

#include <algorithm>
#include <string>
#include <vector>

#include "agent/jvm/own_sample.h"

namespace jitsight::agent {

// Copies and frees what JVMTI has allocated.
template <typename T>
std::vector<T> take_list(jvmtiEnv& jvmti, T* items, jint count) {
  std::vector<T> list(items, items + count);
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(items));
  return list;
}

inline std::string take_text(jvmtiEnv& jvmti, char* text) {
  std::string copy = text ? text : "";
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(text));
  return copy;
}

inline std::string with_dots(std::string_view internal_name) {
  std::string name(internal_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

// With slashes. Empty for an array or a primitive type.
inline std::string internal_name_of(jvmtiEnv& jvmti, jclass type) {
  const std::string descriptor = descriptor_of(jvmti, type);
  return descriptor.starts_with('L') ? descriptor.substr(1, descriptor.size() - 2) : "";
}

// As local references.
inline std::vector<jclass> loaded_classes(jvmtiEnv& jvmti, JNIEnv& jni) {
  jint count = 0;
  jclass* classes = nullptr;
  if (jvmti.GetLoadedClasses(&count, &classes) != JVMTI_ERROR_NONE) return {};
  jni.EnsureLocalCapacity(count + 64);
  jni.ExceptionClear();
  return take_list(jvmti, classes, count);
}

struct DeclaredMethod {
  jmethodID id;
  std::string name, descriptor;
  jint access;
};

// None for a class that is not linked yet.
inline std::vector<DeclaredMethod> methods_of(jvmtiEnv& jvmti, jclass type) {
  jint count = 0;
  jmethodID* ids = nullptr;
  std::vector<DeclaredMethod> methods;
  if (jvmti.GetClassMethods(type, &count, &ids) != JVMTI_ERROR_NONE) return methods;
  for (jmethodID id : take_list(jvmti, ids, count)) {
    char *name = nullptr, *descriptor = nullptr;
    jint access = 0;
    jvmti.GetMethodName(id, &name, &descriptor, nullptr);
    jvmti.GetMethodModifiers(id, &access);
    methods.push_back({id, take_text(jvmti, name), take_text(jvmti, descriptor), access});
  }
  return methods;
}

}  // namespace jitsight::agent
