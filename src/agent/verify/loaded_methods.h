// The methods of the classes that the JVM has loaded.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/verify/compilers.h"

namespace jitsight::agent {

// Its references are local ones, which keep the classes loaded until the thread leaves the JVM.
class LoadedMethods {
 public:
  LoadedMethods(const Jvm& jvm, JNIEnv& jni) : jvm_(jvm), jni_(jni) {}

  // In the form that protocol/channel.h gives for `methods`.
  std::string list() const;

  // In every class of that name, whichever loader has it.
  std::vector<jmethodID> find(const std::set<MethodName>& names) const;

 private:
  // `visit` gets a class and its name, and returns whether to keep the class loaded.
  void for_each_class(const std::function<bool(jclass, std::string_view)>& visit) const;

  const Jvm& jvm_;
  JNIEnv& jni_;
};

}  // namespace jitsight::agent
