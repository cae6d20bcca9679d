#include "agent/jvm/mount_notification.h"

#include <atomic>

#include "base/text.h"
#include "hotspot/frames/thread.h"
#include "native/elf_symbols.h"

namespace jitsight::agent {

MountNotification::MountNotification(JavaVM& java_vm, const hotspot::VmStructs& structs)
    : java_vm_(java_vm),
      structs_(structs),
      has_virtual_threads_(structs.flag_is_on("VMContinuations")) {
  if (!has_virtual_threads_) return;
  constexpr std::string_view names[] = {
      "_ZN8JvmtiEnv14create_a_jvmtiEi", "jvmti_Interface",
      "_ZN27JvmtiVTMSTransitionDisabler25_VTMS_notify_jvmti_eventsE",  // JDK 21 to 25.
      "_ZN20MountUnmountDisabler20_notify_jvmti_eventsE"};
  const auto found =
      native::find_by_name(Address::of(reinterpret_cast<void*>(java_vm.functions->GetEnv)), names);
  create_function_ = found[0];
  function_table_ = found[1];
  flag_ = found[2] ? found[2] : found[3];
}

bool MountNotification::is_costly() const {
  return has_virtual_threads_ && !is_announced_ &&
         !(flag_ && *reinterpret_cast<const volatile bool*>(flag_.value));
}

void MountNotification::announce(const Client& client, const std::string& cause) {
  if (!is_costly()) return;
  is_announced_ = true;
  client.send(MessageType::notice,
              cause +
                  ", so virtual threads switch more slowly from now until this JVM "
                  "ends. A program that does little else loses 25 to 50% of its speed. "
                  "Platform threads lose nothing.");
}

jvmtiEnv* MountNotification::create_environment(const Client& client) {
  jvmtiEnv* jvmti = is_costly() ? create_directly() : nullptr;
  if (jvmti) return jvmti;
  announce(client,
           "this JVM's libjvm.so is stripped or unknown, and the agent has to ask for all "
           "of JVMTI");
  java_vm_.GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2);
  return jvmti;
}

// GetEnv calls this function, and then turns the notification on. It also enters the VM first,
// which keeps a safepoint from freeing disposed environments meanwhile. While the notification is
// off there has never been another environment, so there is none to free.
jvmtiEnv* MountNotification::create_directly() const {
  const auto anchor = structs_.offset_of("JavaThread::_anchor"),
             state = structs_.offset_of("JavaThread::_thread_state");
  if (!create_function_ || !function_table_ || !flag_ || !anchor || !state) return nullptr;
  // A debug build asserts that the caller is in the VM.
  const auto build = structs_.address_of("Abstract_VM_Version::_s_internal_vm_info_string");
  if (!build || contains(*reinterpret_cast<const char* const*>(build->value), "debug"))
    return nullptr;
  JNIEnv* jni = nullptr;
  java_vm_.GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6);
  // There is no thread yet in Agent_OnLoad.
  auto* thread_state =
      jni ? reinterpret_cast<std::int32_t*>(reinterpret_cast<char*>(jni) - *anchor -
                                            hotspot::anchor_to_jni_env + *state)
          : nullptr;
  if (thread_state && *thread_state != hotspot::thread_in_native) return nullptr;

  auto* jvmti = reinterpret_cast<jvmtiEnv* (*)(jint)>(create_function_.value)(JVMTI_VERSION_1_2);
  // A thread that had to wait for the JVM's lock has entered the VM, and must leave it.
  if (thread_state) std::atomic_ref(*thread_state).store(hotspot::thread_in_native);
  return Address::of(jvmti->functions) == function_table_ ? jvmti : nullptr;
}

}  // namespace jitsight::agent
