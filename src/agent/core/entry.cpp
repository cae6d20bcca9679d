// All that libjitsight.so exports.
#include "agent/core/agent.h"

// Any other result would stop the JVM from starting.
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void*) {
  jitsight::agent::load(*vm, options ? options : "");
  return JNI_OK;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void*) {
  return jitsight::agent::attach(*vm, options ? options : "");
}
