#include "agent/jvm/event_source.h"

#include <array>

#include "base/error.h"

namespace jitsight::agent {

namespace {

jvmtiCapabilities only(int capability) {
  jvmtiCapabilities capabilities{};
  reinterpret_cast<unsigned char*>(&capabilities)[capability / 8] = 1 << capability % 8;
  return capabilities;
}

}  // namespace

EventSource::EventSource(JNIEnv& jni, int capability, std::initializer_list<Callback> callbacks)
    : capabilities_(only(capability)) {
  // jvmtiEventCallbacks is a pointer for each event, in the order of their numbers.
  std::array<void*, 40> table{};
  for (const auto [event, function] : callbacks) {
    table.at(event - JVMTI_MIN_EVENT_TYPE_VAL) = function;
    events_.push_back(event);
  }
  JavaVM* java_vm = nullptr;
  if (jni.GetJavaVM(&java_vm) != JNI_OK ||
      java_vm->GetEnv(reinterpret_cast<void**>(&jvmti_), JVMTI_VERSION_1_2) != JNI_OK ||
      jvmti_->SetEventCallbacks(reinterpret_cast<jvmtiEventCallbacks*>(table.data()),
                                sizeof table) != JVMTI_ERROR_NONE) {
    throw Error("the JVM refused a JVMTI environment. It may be out of memory.");
  }
}

bool EventSource::claim() const {
  return jvmti_->AddCapabilities(&capabilities_) == JVMTI_ERROR_NONE;
}

bool EventSource::claim(int further_capability) const {
  const jvmtiCapabilities capabilities = only(further_capability);
  return jvmti_->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE;
}

void EventSource::release() const { jvmti_->RelinquishCapabilities(&capabilities_); }

void EventSource::set_events(bool enabled) const {
  for (const int event : events_) {
    jvmti_->SetEventNotificationMode(enabled ? JVMTI_ENABLE : JVMTI_DISABLE, jvmtiEvent(event),
                                     nullptr);
  }
}

}  // namespace jitsight::agent
