// Gets the hooks into the classes that the patterns match: as they load, and by retransforming
// those that are loaded.
#pragma once

#include "agent/events/trace/hooks.h"
#include "agent/lifecycle/engine.h"

namespace jitsight::agent {

class Transformer {
 public:
  // Takes JVMTI. Throws if the JVM cannot retransform classes.
  Transformer(Recording& recording, JNIEnv& jni);

  void start(JNIEnv& jni);

  // A class that was loaded and not linked at the start has no methods to look at until it is.
  void poll(JNIEnv& jni);

  // The hooks stay, since to take them out would cost as much as to put them in.
  void stop(JNIEnv& jni);

  // Of loaded methods.
  std::vector<std::string> names_near(JNIEnv& jni, const std::string& pattern) const;

 private:
  bool is_linked(jclass type) const;
  void retransform(JNIEnv& jni, const std::vector<jclass>& classes);
  bool would_discard_all_code() const;
  bool would_strand_a_loop(JNIEnv& jni) const;

  Recording& recording_;
  jvmtiEnv& jvmti_;
  std::vector<jweak> unlinked_;
};

}  // namespace jitsight::agent
