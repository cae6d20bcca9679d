#include "agent/jvm/jvm.h"

#include <dlfcn.h>

#include "agent/jvm/local_frame.h"
#include "agent/jvm/own_sample.h"
#include "agent/jvm/safe_memory.h"
#include "agent/signal/signals.h"
#include "agent/signal/thread_name.h"
#include "base/error.h"
#include "hotspot/frames/thread.h"

namespace jitsight::agent {
namespace {

// Found through its own code, because libjvm need not be in the global scope.
void* open_libjvm(const JavaVM& java_vm) {
  Dl_info info{};
  ::dladdr(reinterpret_cast<void*>(java_vm.functions->GetEnv), &info);
  return ::dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

Jvm::Jvm(JavaVM& java_vm, const jvmtiEventCallbacks& callbacks, const Client& client)
    : java_vm_(java_vm),
      libjvm_(open_libjvm(java_vm)),
      structs_(tables_, [&](const std::string& name) { return exported_symbol(name.c_str()); }),
      mount_notification_(java_vm, structs_),
      jvmti_(mount_notification_.create_environment(client)) {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_garbage_collection_events = true;
  if (!jvmti_ || jvmti_->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE) {
    throw Error("this JVM was built without JVMTI. Use its server VM.");
  }
}

Address Jvm::exported_symbol(const char* name) const { return Address::of(::dlsym(libjvm_, name)); }

void Jvm::set_events(std::initializer_list<jvmtiEvent> events, bool enabled) const {
  for (const jvmtiEvent event : events) {
    jvmti_->SetEventNotificationMode(enabled ? JVMTI_ENABLE : JVMTI_DISABLE, event, nullptr);
  }
}

// The JVMTI way to the same end, CompiledMethodLoad, costs an id for every compiled method.
void Jvm::ask_for_full_debug_records(bool before_any_compilation) {
  const auto flag = structs_.flag("DebugNonSafepoints");
  if (!flag) return;
  bool& value = *reinterpret_cast<bool*>(flag->value.value);
  if (!flag->set_by_user) value = true;
  if (value && ask_for_lists_of_inlined_methods() && before_any_compilation) note_all_code_is_new();
  if (value && (before_any_compilation || flag->set_by_user)) all_code_has_full_records_ = true;
}

// No class is ever redefined. But while an agent could, each compilation depends on every method
// that it inlines (the `evol_method` dependency).
bool Jvm::ask_for_lists_of_inlined_methods() {
  jvmtiCapabilities capabilities{};
  capabilities.can_redefine_classes = true;
  return jvmti_->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE;
}

void Jvm::insist_on_full_debug_records() {
  const auto flag = structs_.flag("DebugNonSafepoints");
  if (!flag || !ask_for_lists_of_inlined_methods())
    throw Error("this JVM's compilers cannot be asked for full debug info. Use its server VM.");
  *reinterpret_cast<bool*>(flag->value.value) = true;
}

bool Jvm::knows_where_methods_are_inlined() const {
  return all_code_is_new_ || structs_.flag_is_on("AlwaysRecordEvolDependencies");
}

void Jvm::initialize(JNIEnv& jni) {
  if (vm_) return;
  // -Xcheck:jni reports a changed handler as the application's fault.
  if (!structs_.flag_is_on("CheckJNICalls")) sampling::install_fault_guard();

  const LocalFrame frame(jni);
  hotspot::Vm vm;
  try {
    vm =
        with_safe_memory([&](const Memory& memory) { return hotspot::Vm::read(memory, structs_); });
    jclass thread_class = jni.FindClass("java/lang/Thread");
    eetop_ = thread_class ? jni.GetFieldID(thread_class, "eetop", "J") : nullptr;
    if (!eetop_) throw Error("its threads have no field 'eetop'");
  } catch (const Error& error) {
    throw Error(std::string("this JVM cannot be profiled, because ") + error.what() +
                ". jitsight knows HotSpot in " + hotspot::tested_versions_text + ".");
  }

  set_events({JVMTI_EVENT_DYNAMIC_CODE_GENERATED}, true);
  jvmti_->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  with_safe_memory([&](const Memory& memory) {
    stub_names_.for_each(
        [&](const StubNames::Stub& stub) { vm.learn_stub(memory, stub.name, stub.code); });
  });

  jint count = 0;
  jthreadGroup* groups = nullptr;
  if (jvmti_->GetTopThreadGroups(&count, &groups) == JVMTI_ERROR_NONE) {
    system_group_ = jni.NewGlobalRef(groups[0]);
    jvmti_->Deallocate(reinterpret_cast<unsigned char*>(groups));
  }
  vm_ = std::move(vm);
}

std::string Jvm::system_property(JNIEnv& jni, const char* name) const {
  const LocalFrame frame(jni);
  jclass system = jni.FindClass("java/lang/System");
  jmethodID get = system ? jni.GetStaticMethodID(system, "getProperty",
                                                 "(Ljava/lang/String;)Ljava/lang/String;")
                         : nullptr;
  jstring key = get ? jni.NewStringUTF(name) : nullptr;
  auto* value = key ? static_cast<jstring>(jni.CallStaticObjectMethod(system, get, key)) : nullptr;
  if (jni.ExceptionCheck() || !value) return "";
  std::string text(jni.GetStringUTFLength(value), '\0');
  jni.GetStringUTFRegion(value, 0, jni.GetStringLength(value), text.data());
  return text;
}

std::optional<std::string> Jvm::main_class(JNIEnv& jni) const {
  char* launcher = nullptr;
  if (jvmti_->GetSystemProperty("sun.java.launcher", &launcher) != JVMTI_ERROR_NONE)
    return std::nullopt;
  jvmti_->Deallocate(reinterpret_cast<unsigned char*>(launcher));
  const LocalFrame frame(jni);
  jclass helper = jni.FindClass("sun/launcher/LauncherHelper");
  jfieldID main = helper ? jni.GetStaticFieldID(helper, "appClass", "Ljava/lang/Class;") : nullptr;
  if (!main) return std::nullopt;
  auto* const found = static_cast<jclass>(jni.GetStaticObjectField(helper, main));
  const std::string descriptor = found ? descriptor_of(*jvmti_, found) : "";
  return descriptor.size() > 2 ? descriptor.substr(1, descriptor.size() - 2) : "";
}

std::optional<std::string> Jvm::name_of(JNIEnv& jni, jthread thread) const {
  jvmtiThreadInfo info{};
  if (jvmti_->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) return std::nullopt;
  std::string name(info.name, ::strnlen(info.name, sampling::longest_thread_name));
  jvmti_->Deallocate(reinterpret_cast<unsigned char*>(info.name));
  jni.DeleteLocalRef(info.thread_group);
  jni.DeleteLocalRef(info.context_class_loader);
  return name;
}

std::optional<JavaThread> Jvm::describe(JNIEnv& jni, jthread thread) const {
  const Address address{std::uint64_t(jni.GetLongField(thread, eetop_))};
  if (!address) return std::nullopt;
  const auto tid = with_safe_memory(
      [&](const Memory& memory) { return hotspot::thread_tid(memory, *vm_, address); });
  auto name = name_of(jni, thread);
  // A thread that ended meanwhile has cleared the field before its JavaThread was freed.
  if (!tid || !name || jni.GetLongField(thread, eetop_) == 0) return std::nullopt;
  return JavaThread{*tid, address, std::move(*name), jni.NewGlobalRef(thread)};
}

bool Jvm::serves_virtual_threads(JNIEnv& jni, const JavaThread& thread) const {
  if (vm_->version < 21) return false;
  if (!thread.name.starts_with("ForkJoinPool-") && !thread.name.starts_with("VirtualThread-"))
    return false;
  const LocalFrame frame(jni);
  const std::string type = descriptor_of(*jvmti_, jni.GetObjectClass(thread.object));
  return type == "Ljdk/internal/misc/CarrierThread;" ||
         type == "Ljdk/internal/misc/InnocuousThread;";
}

std::vector<JavaThread> Jvm::all_threads(JNIEnv& jni) const {
  const LocalFrame frame(jni);
  jint count = 0;
  jthread* objects = nullptr;
  std::vector<JavaThread> threads;
  if (jvmti_->GetAllThreads(&count, &objects) != JVMTI_ERROR_NONE) return threads;
  jni.EnsureLocalCapacity(count + 16);
  jni.ExceptionClear();
  for (jthread object : std::span(objects, count)) {
    if (auto thread = describe(jni, object)) threads.push_back(std::move(*thread));
  }
  jvmti_->Deallocate(reinterpret_cast<unsigned char*>(objects));
  return threads;
}

JNIEnv* Jvm::attach_own_thread(const char* name) const {
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, const_cast<char*>(name), system_group_};
  JNIEnv* jni = nullptr;
  java_vm_.AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&jni), &arguments);
  return jni;
}

}  // namespace jitsight::agent
