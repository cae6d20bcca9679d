// The classes of java/trace in the JVM, and the native halves of their methods.
#pragma once

#include <jni.h>

#include <string>
#include <vector>

#include "base/ids.h"

namespace jitsight::agent {

class Hooks {
 public:
  // The first call defines the classes, which stay. Throws if that fails.
  static const Hooks& get(JNIEnv& jni);

  // While they are off, a hook only reads that flag.
  void set_on(JNIEnv& jni, bool is_on) const;

  bool is_own_loader(JNIEnv& jni, jobject loader) const {
    return jni.IsSameObject(loader, loader_);
  }

  // Empty if the class is to stay as it is. Throws if it cannot be rewritten.
  std::vector<jbyte> rewrite(JNIEnv& jni, std::string_view original) const;

  // From then on the method's calls are counted in Java, and one in 2^`rarity` is timed.
  void thin_out(JNIEnv& jni, TracedId method, int rarity) const;
  std::uint64_t counted_calls(JNIEnv& jni, TracedId method) const;
  void time_every_call(JNIEnv& jni, TracedId method) const;

 private:
  explicit Hooks(JNIEnv& jni);

  jobject loader_;
  jclass hooks_, rewriter_;
  jobjectArray counters_;
  jfieldID on_;
  jmethodID rewrite_;
};

}  // namespace jitsight::agent
