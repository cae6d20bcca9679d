#include "agent/events/spans/java_api.h"

#include <cstring>
#include <span>

#include "agent/core/agent.h"
#include "agent/events/spans/own_spans.h"
#include "agent/jvm/local_frame.h"
#include "agent/jvm/own_sample.h"

namespace jitsight::agent {
namespace {

using namespace sampling;

// Only the end of the name, because a build may have moved the package under its own.
constexpr std::string_view bridge_class = "jitsight/api/Bridge;";

std::atomic<bool> is_recording = false;

// Each thread has one of these, so that spans on many cores seldom share a cache line.
CallTimes& own_span_times() {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t index = threads++ % api_span_times.size();
  return api_span_times[index];
}

// The first call after a recording turns its class off, which saves a search at the end.
void turn_off(JNIEnv& jni, jclass bridge) {
  jfieldID recording = jni.GetStaticFieldID(bridge, "recording", "Z");
  if (!recording) return jni.ExceptionClear();
  jni.SetStaticBooleanField(bridge, recording, false);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (is_recording) jni.SetStaticBooleanField(bridge, recording, true);
}

jlong JNICALL open_span(JNIEnv* jni, jclass bridge, jstring id, jint length, jlong virtual_id) {
  if (!is_recording) turn_off(*jni, bridge);
  SpanTable* table = is_recording ? span_table() : nullptr;
  if (!table) return 0;
  constexpr std::size_t most = OpenSpan::max_name_bytes;
  constexpr std::string_view cut = "...";
  // One character more than fits shows that it is too long. HotSpot ends the text with a zero.
  std::array<char, 3 * (most + 1) + 1> name;
  jni->GetStringUTFRegion(id, 0, std::min<jint>(length, most + 1), name.data());
  std::size_t bytes = ::strnlen(name.data(), name.size());
  if (bytes > most) {
    for (bytes = most - cut.size(); (name[bytes] & 0xc0) == 0x80;) --bytes;
    bytes += cut.copy(&name[bytes], cut.size());
  }
  const SpanOwner owner = this_span_owner(virtual_id);
  const bool is_outermost = !table->innermost(owner, api_span);
  if (is_outermost) own_span_times().count_timed(false);
  return jlong(raw(table->open(owner, {name.data(), bytes}, is_outermost ? api_span : no_method)));
}

void JNICALL close_span(JNIEnv*, jclass, jlong key) {
  SpanTable* table = spans.table;
  const auto closed = table ? table->close(SpanKey(key), send_span_end) : std::nullopt;
  if (closed && closed->first == api_span) own_span_times().add_ended(now() - closed->second, 1);
}

// JNI's texts are modified UTF-8, which spells some characters unlike a file's name.
class Utf8 {
 public:
  explicit Utf8(JNIEnv& jni) : jni_(jni), string_(jni.FindClass("java/lang/String")) {}

  // Empty, with an exception pending, if the heap is full.
  std::optional<std::string> of(jstring text) const {
    jmethodID get = method("getBytes", "(Ljava/lang/String;)[B");
    jstring charset = get ? jni_.NewStringUTF("UTF-8") : nullptr;
    auto* array = charset ? jbyteArray(jni_.CallObjectMethod(text, get, charset)) : nullptr;
    if (jni_.ExceptionCheck() || !array) return std::nullopt;
    std::string bytes(jni_.GetArrayLength(array), '\0');
    jni_.GetByteArrayRegion(array, 0, jsize(bytes.size()), reinterpret_cast<jbyte*>(bytes.data()));
    return bytes;
  }

  jstring to_java(std::string_view text) const {
    jmethodID make = method("<init>", "([BLjava/lang/String;)V");
    jstring charset = make ? jni_.NewStringUTF("UTF-8") : nullptr;
    jbyteArray array = charset ? jni_.NewByteArray(jsize(text.size())) : nullptr;
    if (!array) return nullptr;
    jni_.SetByteArrayRegion(array, 0, jsize(text.size()),
                            reinterpret_cast<const jbyte*>(text.data()));
    return jstring(jni_.NewObject(string_, make, array, charset));
  }

 private:
  jmethodID method(const char* name, const char* descriptor) const {
    return string_ ? jni_.GetMethodID(string_, name, descriptor) : nullptr;
  }

  JNIEnv& jni_;
  jclass string_;
};

void throw_in_java(JNIEnv& jni, const std::exception& error) {
  jni.ExceptionClear();
  jstring message = Utf8(jni).to_java(error.what());
  jclass type = message ? jni.FindClass("java/lang/IllegalStateException") : nullptr;
  jmethodID make = type ? jni.GetMethodID(type, "<init>", "(Ljava/lang/String;)V") : nullptr;
  if (jobject made = make ? jni.NewObject(type, make, message) : nullptr)
    jni.Throw(jthrowable(made));
}

void JNICALL start_recording(JNIEnv* jni, jclass, jstring options) try {
  JavaVM* java_vm = nullptr;
  jni->GetJavaVM(&java_vm);
  if (const auto text = Utf8(*jni).of(options)) start_for_application(*java_vm, *text);
} catch (const std::exception& error) {
  throw_in_java(*jni, error);
}

jboolean JNICALL stop_recording(JNIEnv* jni, jclass) try {
  return stop_for_application();
} catch (const std::exception& error) {
  throw_in_java(*jni, error);
  return false;
}

// JNI would initialise the class to find a field, which must not happen while it is being linked.
void set_flag(jvmtiEnv& jvmti, JNIEnv& jni, jclass bridge, std::string_view flag) {
  jint count = 0;
  jfieldID* fields = nullptr;
  if (jvmti.GetClassFields(bridge, &count, &fields) != JVMTI_ERROR_NONE) return;
  for (jfieldID field : std::span(fields, count)) {
    char* name = nullptr;
    if (jvmti.GetFieldName(bridge, field, &name, nullptr, nullptr) != JVMTI_ERROR_NONE) continue;
    if (name == flag) jni.SetStaticBooleanField(bridge, field, true);
    jvmti.Deallocate(reinterpret_cast<unsigned char*>(name));
  }
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(fields));
}

// The id of an instance field is its offset, above two bits of tags.
// HotSpot: share/runtime/jfieldIDWorkaround.hpp.
hotspot::Offset offset_of_thread_id(JNIEnv& jni) {
  const LocalFrame frame(jni);
  jclass thread = jni.FindClass("java/lang/Thread");
  return hotspot::Offset(Address::of(thread ? jni.GetFieldID(thread, "tid", "J") : nullptr).value >>
                         2);
}

// Between recordings, nothing hears of the threads that end with a span open.
void forget_open_spans() {
  if (SpanTable* table = spans.table) table->clear();
}

}  // namespace

void link_if_bridge(jvmtiEnv& jvmti, JNIEnv& jni, jclass type) {
  if (!descriptor_of(jvmti, type).ends_with(bridge_class)) return;
  const auto native = [](const char* name, const char* descriptor, auto* function) {
    return JNINativeMethod{const_cast<char*>(name), const_cast<char*>(descriptor),
                           reinterpret_cast<void*>(function)};
  };
  const std::array methods{native("open", "(Ljava/lang/String;IJ)J", open_span),
                           native("close", "(J)V", close_span),
                           native("start", "(Ljava/lang/String;)V", start_recording),
                           native("stop", "()Z", stop_recording)};
  // One that is not prepared yet has its event still to come.
  jint status = 0;
  jvmti.GetClassStatus(type, &status);
  if ((status & JVMTI_CLASS_STATUS_PREPARED) == 0) return;
  if (jni.RegisterNatives(type, methods.data(), methods.size()) != JNI_OK)
    return jni.ExceptionClear();
  set_flag(jvmti, jni, type, "linked");
  if (is_recording) set_flag(jvmti, jni, type, "recording");
}

void link_java_api(jvmtiEnv& jvmti, JNIEnv& jni) {
  const LocalFrame frame(jni);
  jint count = 0;
  jclass* classes = nullptr;
  if (jvmti.GetLoadedClasses(&count, &classes) != JVMTI_ERROR_NONE) return;
  jni.EnsureLocalCapacity(count + 16);
  jni.ExceptionClear();
  for (jclass type : std::span(classes, count)) link_if_bridge(jvmti, jni, type);
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(classes));
}

// The next thread may get the same pthread id.
void close_spans_of_current_thread() {
  if (SpanTable* table = spans.table) table->close_all(this_span_owner(0), send_span_end);
}

void start_spans(const Jvm& jvm, JNIEnv& jni) {
  // Handlers do not look at the JVM for spans until there is a table.
  if (!spans.table) {
    spans.mounted = {.id_in_thread = jvm.structs().offset_of("JavaThread::_monitor_owner_id"),
                     .handle = jvm.structs().offset_of("JavaThread::_vthread"),
                     .id_in_object = offset_of_thread_id(jni)};
  }
  jvm.set_events({JVMTI_EVENT_CLASS_PREPARE}, true);
  forget_open_spans();
  for (CallTimes& times : api_span_times) times.take(api_span, {});
  is_recording = true;
  link_java_api(jvm.jvmti(), jni);
}

void stop_spans(const Jvm& jvm) {
  if (!is_recording.exchange(false)) return;
  jvm.set_events({JVMTI_EVENT_CLASS_PREPARE}, false);
  forget_open_spans();
}

}  // namespace jitsight::agent
