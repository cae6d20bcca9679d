#include "agent/verify/white_box.h"

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "base/error.h"

namespace jitsight::agent {
namespace {

using namespace std::string_view_literals;

struct EntryPoints {
  void (*discard_all)(JNIEnv*, jobject) = nullptr;
  jint (*discard)(JNIEnv*, jobject, jobject method, jboolean is_osr) = nullptr;
  jboolean (*forbid_inlining)(JNIEnv*, jobject, jobject method, jboolean value) = nullptr;

  bool complete() const { return discard_all && discard && forbid_inlining; }
} entry_points;

// Gives the calling thread, and no other, a JNI function table that can be changed.
class OwnJniTable {
 public:
  explicit OwnJniTable(JNIEnv& jni) : jni_(jni), original_(jni.functions) {
    // As much as JDK 8 has. The entry points call nothing newer.
    std::memcpy(&table, original_, offsetof(JNINativeInterface_, GetObjectRefType) + sizeof(void*));
    jni.functions = &table;
  }
  OwnJniTable(const OwnJniTable&) = delete;
  ~OwnJniTable() { jni_.functions = original_; }

  JNINativeInterface_ table{};

 private:
  JNIEnv& jni_;
  const JNINativeInterface_* original_;
};

// The entry points take a reflected method, and ask JNI for its id. Making and reading one would
// load the classes of its parameters and initialise its own, so the id itself stands in for it.
class IdsAsMethods : OwnJniTable {
 public:
  explicit IdsAsMethods(JNIEnv& jni) : OwnJniTable(jni) {
    table.FromReflectedMethod = [](JNIEnv*, jobject id) { return reinterpret_cast<jmethodID>(id); };
  }
  jobject operator()(jmethodID id) const { return reinterpret_cast<jobject>(id); }
};

jint take_entry_points(JNIEnv* /*jni*/, jclass /*holder*/, const JNINativeMethod* methods,
                       jint count) {
  for (const JNINativeMethod& method : std::span(methods, count)) {
    std::string_view name = method.name;
    if (name.ends_with('0')) name.remove_suffix(1);  // Since JDK 9.
    const auto take = [&]<typename Function>(Function& function, std::string_view its_name,
                                             std::string_view its_signature) {
      if (name == its_name && method.signature == its_signature)
        function = reinterpret_cast<Function>(method.fnPtr);
    };
    take(entry_points.discard_all, "deoptimizeAll", "()V");
    take(entry_points.discard, "deoptimizeMethod", "(Ljava/lang/reflect/Executable;Z)I");
    take(entry_points.forbid_inlining, "testSetDontInlineMethod",
         "(Ljava/lang/reflect/Executable;Z)Z");
  }
  return JNI_OK;
}

// The JVM links a boot class's native method to its registering function if the JNI name contains
// Java_sun_hotspot_WhiteBox_registerNatives (lookup_special_native_methods, nativeLookup.cpp). The
// prefix keeps this class apart from any of the application's.
constexpr std::string_view class_file =
    "\xca\xfe\xba\xbe\0\0\0\x34"                        // Java 8
    "\0\7"                                              // Six constants:
    "\1\0\x22jitsight/Java/sun/hotspot/WhiteBox\7\0\1"  // 1, 2
    "\1\0\x10java/lang/Object\7\0\3"                    // 3, 4
    "\1\0\x0fregisterNatives\1\0\3()V"                  // 5, 6
    "\0\x30\0\2\0\4\0\0\0\0"                            // final class #2 extends #4, no fields
    "\0\1\1\x0a\0\5\0\6\0\0"                            // private static native #5 #6
    "\0\0"sv;

// Empty if it worked. The class is given none of the functions, so Java code gains nothing.
std::string fetch_entry_points(JNIEnv& jni, const hotspot::VmStructs& structs) {
  const auto flag = structs.flag("WhiteBoxAPI");
  if (!flag) return "it has no option WhiteBoxAPI";
  jclass holder =
      jni.DefineClass(nullptr, nullptr, reinterpret_cast<const jbyte*>(class_file.data()),
                      jsize(class_file.size()));
  jmethodID hand_out = holder ? jni.GetStaticMethodID(holder, "registerNatives", "()V") : nullptr;
  if (hand_out) {
    bool& allowed = *reinterpret_cast<bool*>(flag->value.value);
    const bool was_allowed = std::exchange(allowed, true);
    OwnJniTable own(jni);
    own.table.RegisterNatives = take_entry_points;
    jni.CallStaticVoidMethod(holder, hand_out);
    allowed = was_allowed;
  }
  jni.ExceptionClear();
  return entry_points.complete() ? "" : "its WhiteBox functions are missing or have changed";
}

}  // namespace

WhiteBox::WhiteBox(JNIEnv& jni, const hotspot::VmStructs& structs) : jni_(jni) {
  static const std::string& problem = *new std::string(fetch_entry_points(jni, structs));
  if (!problem.empty()) {
    throw Error("this JVM cannot be made to compile code again, because " + problem +
                ". Start it under 'jitsight record', with -XX:CompileCommand=dontinline for a "
                "method that is in doubt.");
  }
}

void WhiteBox::discard_all_code() const { entry_points.discard_all(&jni_, nullptr); }

void WhiteBox::discard_code_of(jmethodID method) const {
  const IdsAsMethods as_method(jni_);
  for (const bool is_osr : {false, true})
    entry_points.discard(&jni_, nullptr, as_method(method), is_osr);
}

bool WhiteBox::forbid_inlining(jmethodID method, bool forbidden) const {
  const IdsAsMethods as_method(jni_);
  return entry_points.forbid_inlining(&jni_, nullptr, as_method(method), forbidden);
}

}  // namespace jitsight::agent
