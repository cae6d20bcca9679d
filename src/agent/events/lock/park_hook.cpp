#include "agent/events/lock/park_hook.h"

#include <dlfcn.h>

#include <atomic>

#include "agent/jvm/local_frame.h"
#include "agent/jvm/own_sample.h"
#include "agent/jvm/safe_memory.h"
#include "hotspot/layout/boot_classes.h"

namespace jitsight::agent {
namespace {

using namespace std::string_view_literals;
using Park = void(JNICALL*)(JNIEnv*, jobject, jboolean, jlong);

std::atomic<Park> jvm_park = nullptr;
std::atomic<AfterPark> listener = nullptr;

void JNICALL timed_park(JNIEnv* jni, jobject unsafe, jboolean is_absolute, jlong time) {
  const Nanos start = now();
  exchange_lock_wait(start);
  jvm_park.load()(jni, unsafe, is_absolute, time);
  listener.load()(*jni, start);
}

bool bind(JNIEnv& jni, jclass holder, const char* name, const char* descriptor, void* function) {
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(descriptor), function};
  return jni.RegisterNatives(holder, &method, 1) == JNI_OK;
}

// The JVM writes a warning to the application's output when a method of the JDK is bound again,
// unless the caller's caller is a class of the boot loader (jni_RegisterNatives, prims/jni.cpp).
// So this class is defined there, and its one native method calls itself before it binds.
constexpr const char* binder_name = "jitsight/Binder";
constexpr const char* binder_descriptor = "(Ljava/lang/Class;JI)V";
constexpr std::string_view binder_class =
    "\xca\xfe\xba\xbe\0\0\0\x34\0\7"          // Java 8, and six constants.
    "\1\0\17jitsight/Binder\7\0\1"            // 1 and 2: the class.
    "\1\0\20java/lang/Object\7\0\3"           // 3 and 4: its superclass.
    "\1\0\3run\1\0\26(Ljava/lang/Class;JI)V"  // 5 and 6: its method.
    "\0\x30\0\2\0\4\0\0\0\0"                  // Final, with no interface or field.
    "\0\1\1\x0a\0\5\0\6\0\0\0\0"sv;           // Private static native, with no attribute.

void JNICALL run_binder(JNIEnv* jni, jclass binder, jclass unsafe, jlong function, jint frames) {
  if (frames == 2) {
    bind(*jni, unsafe, "park", "(ZJ)V", reinterpret_cast<void*>(function));
  } else if (jmethodID run = jni->GetStaticMethodID(binder, "run", binder_descriptor)) {
    jni->CallStaticVoidMethod(binder, run, unsafe, function, frames + 1);
  }
  jni->ExceptionClear();
}

class ParkMethod {
 public:
  ParkMethod(const Jvm& jvm, JNIEnv& jni)
      : jvm_(jvm),
        jni_(jni),
        frame_(jni),
        unsafe_(
            jni.FindClass(jvm.vm().version > 8 ? "jdk/internal/misc/Unsafe" : "sun/misc/Unsafe")),
        id_(unsafe_ ? jni.GetMethodID(unsafe_, "park", "(ZJ)V") : nullptr) {}

  // A native Method is followed by its function (Method::native_function_addr,
  // share/oops/method.hpp).
  Park function() const {
    const auto size = jvm_.structs().size_of("Method");
    if (!id_ || !size) return nullptr;
    return with_safe_memory([&](const Memory& memory) {
      const auto found = memory.address_at(method(memory) + *size);
      return reinterpret_cast<Park>(found.value_or(Address{}).value);
    });
  }

  void set_function(Park function) const {
    jclass binder =
        jni_.DefineClass(binder_name, nullptr, reinterpret_cast<const jbyte*>(binder_class.data()),
                         jsize(binder_class.size()));
    if (!binder) {
      jni_.ExceptionClear();  // An earlier call has defined it.
      binder = jni_.FindClass(binder_name);
    }
    if (binder &&
        bind(jni_, binder, "run", binder_descriptor, reinterpret_cast<void*>(run_binder))) {
      run_binder(&jni_, binder, unsafe_, reinterpret_cast<jlong>(function), 0);
    }
  }

 private:
  // Up to JDK 25 an id points at its Method. From then on it is a number.
  Address method(const Memory& memory) const try {
    if (jvm_.vm().version < 26) return memory.address_at(Address::of(id_)).value_or(Address{});
    hotspot::BootClasses classes(memory, jvm_.structs(), jvm_.vm());
    return classes.method(classes.named("jdk/internal/misc/Unsafe"), "park");
  } catch (const Error&) {
    return {};
  }

  const Jvm& jvm_;
  JNIEnv& jni_;
  const LocalFrame frame_;
  jclass unsafe_;
  jmethodID id_;
};

void* library_of(void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) ? info.dli_fbase : nullptr;
}

}  // namespace

bool hook_park(const Jvm& jvm, JNIEnv& jni, AfterPark after_park) {
  listener = after_park;
  const ParkMethod method(jvm, jni);
  // Another agent's hook may lead back to this one, so only the JVM's own function is wrapped.
  const Park found = method.function();
  void* libjvm = library_of(reinterpret_cast<void*>(jni.functions->GetVersion));
  if (libjvm && library_of(reinterpret_cast<void*>(found)) == libjvm) {
    jvm_park = found;
    method.set_function(timed_park);
  }
  return method.function() == timed_park;
}

bool is_park_hooked(const Jvm& jvm, JNIEnv& jni) {
  return ParkMethod(jvm, jni).function() == timed_park;
}

void unhook_park(const Jvm& jvm, JNIEnv& jni) {
  const ParkMethod method(jvm, jni);
  if (method.function() == timed_park) method.set_function(jvm_park);
}

}  // namespace jitsight::agent
