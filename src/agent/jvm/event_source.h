#pragma once

#include <jvmti.h>

#include <vector>

namespace jitsight::agent {

// A JVMTI environment with one capability and its events, apart from the agent's first. They are
// given by number, because the headers of JDK 8 lack the newer ones.
class EventSource {
 public:
  struct Callback {
    int event;
    void* function;
  };

  EventSource(JNIEnv& jni, int capability, std::initializer_list<Callback> callbacks);

  // False if the JVM refuses the capability.
  bool claim() const;
  bool claim(int further_capability) const;
  void release() const;
  void set_events(bool enabled) const;

  jvmtiEnv& jvmti() const { return *jvmti_; }

 private:
  jvmtiEnv* jvmti_ = nullptr;
  jvmtiCapabilities capabilities_{};
  std::vector<int> events_;
};

}  // namespace jitsight::agent
