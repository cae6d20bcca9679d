#include "agent/events/trace/transformer.h"

#include "agent/events/trace/jvmti_lists.h"
#include "agent/events/trace/running_frames.h"
#include "agent/events/trace/traced_methods.h"
#include "agent/jvm/event_source.h"
#include "agent/jvm/local_frame.h"
#include "agent/jvm/safe_memory.h"
#include "base/error.h"
#include "base/name_search.h"
#include "base/text.h"
#include "hotspot/code/jit_state.h"

namespace jitsight::agent {
namespace {

// Numbers of capabilities, in the order of jvmtiCapabilities.
constexpr int can_get_bytecodes = 3, can_retransform_classes = 37, can_support_virtual_threads = 44;

std::atomic<const Hooks*> defined_hooks = nullptr;
std::atomic<bool> has_retransformed = false;

void JNICALL on_class_file(jvmtiEnv* jvmti, JNIEnv* jni, jclass, jobject loader, const char* name,
                           jobject, jint length, const unsigned char* bytes, jint* new_length,
                           unsigned char** new_bytes) noexcept try {
  // The rewriter may have some of the JDK's classes loaded.
  thread_local bool is_rewriting = false;
  const Hooks& hooks = *defined_hooks;
  TracedMethods& methods = TracedMethods::get();
  if (!name || is_rewriting || !methods.may_match(name, !loader) || jni->ExceptionCheck() ||
      hooks.is_own_loader(*jni, loader))
    return;

  std::vector<jbyte> rewritten;
  std::string problem;
  is_rewriting = true;
  try {
    rewritten = hooks.rewrite(*jni, {reinterpret_cast<const char*>(bytes), std::size_t(length)});
  } catch (const std::exception& error) {
    problem = error.what();
  }
  is_rewriting = false;
  if (!problem.empty()) methods.refuse_class(name, "it could not be rewritten (" + problem + ")");
  if (rewritten.empty() || jvmti->Allocate(jlong(rewritten.size()), new_bytes) != JVMTI_ERROR_NONE)
    return;
  std::ranges::copy(rewritten, *new_bytes);
  *new_length = jint(rewritten.size());
} catch (const std::bad_alloc&) {
  // Nothing may unwind into the JVM.
}

const EventSource& event_source(JNIEnv& jni) {
  static const EventSource& source = *new EventSource(
      jni, can_retransform_classes,
      {{JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, reinterpret_cast<void*>(on_class_file)}});
  return source;
}

enum class Loader : std::uint8_t { boot, own, other };

Loader loader_of(jvmtiEnv& jvmti, JNIEnv& jni, jclass type) {
  jobject loader = nullptr;
  jvmti.GetClassLoader(type, &loader);
  if (!loader) return Loader::boot;
  const bool is_own = defined_hooks.load()->is_own_loader(jni, loader);
  jni.DeleteLocalRef(loader);
  return is_own ? Loader::own : Loader::other;
}

// JDK 8 calls the class of a lambda modifiable, but it can no longer refer to itself once it has
// been retransformed. Such a name ends in a slash and a hash. HotSpot:
// InstanceKlass::signature_name.
bool is_anonymous(std::string_view name) {
  return name.find_first_not_of("0123456789", name.rfind('/') + 1) == name.npos;
}

struct Target {
  jclass type;
  std::string name;
  std::vector<DeclaredMethod> methods;
};

void refuse_late(const Target& target, const std::string& reason) {
  TracedMethods::get().refuse_class(
      target.name,
      reason + ". Tracing it takes a launch: 'jitsight record --trace METHOD -- java ...'");
}

}  // namespace

Transformer::Transformer(Recording& recording, JNIEnv& jni)
    : recording_(recording), jvmti_(event_source(jni).jvmti()) {
  defined_hooks = &Hooks::get(jni);
  const EventSource& source = event_source(jni);
  if (!source.claim() || !source.claim(can_get_bytecodes) ||
      (recording.jvm.vm().version >= 21 && !source.claim(can_support_virtual_threads)))
    throw Error("this JVM cannot retransform classes, which --trace needs. Use its server VM.");
}

void Transformer::start(JNIEnv& jni) {
  event_source(jni).set_events(true);
  const LocalFrame frame(jni);
  std::vector<jclass> linked;
  for (jclass type : loaded_classes(jvmti_, jni)) {
    const std::string name = internal_name_of(jvmti_, type);
    jboolean is_modifiable = false;
    const Loader loader = loader_of(jvmti_, jni, type);
    if (name.empty() || is_anonymous(name) || loader == Loader::own ||
        !TracedMethods::get().may_match(name, loader == Loader::boot) ||
        jvmti_.IsModifiableClass(type, &is_modifiable) != JVMTI_ERROR_NONE || !is_modifiable)
      continue;
    is_linked(type) ? linked.push_back(type) : unlinked_.push_back(jni.NewWeakGlobalRef(type));
  }
  retransform(jni, linked);
}

void Transformer::poll(JNIEnv& jni) {
  const LocalFrame frame(jni, int(unlinked_.size()) + 16);
  std::vector<jclass> linked;
  std::erase_if(unlinked_, [&](jweak reference) {
    auto* type = jclass(jni.NewLocalRef(reference));
    if (type && !is_linked(type)) return false;
    if (type) linked.push_back(type);
    jni.DeleteWeakGlobalRef(reference);
    return true;
  });
  retransform(jni, linked);
}

void Transformer::stop(JNIEnv& jni) {
  event_source(jni).set_events(false);
  for (jweak reference : std::exchange(unlinked_, {})) jni.DeleteWeakGlobalRef(reference);
}

bool Transformer::is_linked(jclass type) const {
  jint status = 0;
  jvmti_.GetClassStatus(type, &status);
  return (status & JVMTI_CLASS_STATUS_PREPARED) != 0;
}

void Transformer::retransform(JNIEnv& jni, const std::vector<jclass>& classes) {
  TracedMethods& traced = TracedMethods::get();
  std::vector<Target> targets;
  std::set<jmethodID> all_methods;
  for (jclass type : classes) {
    Target target{type, internal_name_of(jvmti_, type), methods_of(jvmti_, type)};
    const auto gets_hooks = [&](const DeclaredMethod& method) {
      return traced.id_of(target.name, method.name, method.descriptor, method.access) !=
             TracedMethods::untraced;
    };
    if (std::ranges::count_if(target.methods, gets_hooks) == 0) continue;
    for (const DeclaredMethod& method : target.methods) all_methods.insert(method.id);
    targets.push_back(std::move(target));
  }
  if (targets.empty()) return;

  const auto running = find_long_running(
      jvmti_, jni, [&](jmethodID method) { return all_methods.contains(method); },
      recording_.has_virtual_threads);
  std::erase_if(targets, [&](const Target& target) {
    const auto found = std::ranges::find_if(target.methods, [&](const auto& method) {
      return !running || running->contains(method.id);
    });
    if (found == target.methods.end()) return false;
    refuse_late(target, running ? "its method " + found->name +
                                      " has a long-running frame, which would stay interpreted if "
                                      "the class were rewritten now"
                                : "the JVM does not tell which frames are running");
    return true;
  });
  if (targets.empty()) return;

  if (would_discard_all_code()) {
    if (would_strand_a_loop(jni)) {
      for (const Target& target : targets)
        refuse_late(target,
                    "this JDK would discard all compiled code, and a loop that is running could "
                    "not be compiled again");
      return;
    }
    recording_.tell("on JDK " + std::to_string(recording_.jvm.vm().version) +
                    " the first class that is rewritten discards all compiled code, so the program "
                    "is slower until it has warmed up again. A launch with --trace avoids that.");
  }
  has_retransformed = true;
  std::vector<jclass> types;
  for (const Target& target : targets) types.push_back(target.type);
  if (jvmti_.RetransformClasses(jint(types.size()), types.data()) == JVMTI_ERROR_NONE) return;
  // One class that fails leaves all as they were.
  for (const Target& target : targets) {
    const jvmtiError error = jvmti_.RetransformClasses(1, &target.type);
    char* name = nullptr;
    if (error != JVMTI_ERROR_NONE && jvmti_.GetErrorName(error, &name) == JVMTI_ERROR_NONE)
      traced.refuse_class(target.name,
                          "the JVM refused to retransform it (" + take_text(jvmti_, name) + ")");
  }
}

// Unless it has known from its start that classes may change, such a JVM cannot tell which code has
// inlined their methods.
bool Transformer::would_discard_all_code() const {
  return !has_retransformed && !recording_.jvm.knows_where_methods_are_inlined();
}

// Where C2 has given up on a running loop, such as one with no exit, JDK 8 does not turn to C1
// again. HotSpot: SimpleThresholdPolicy::compile. An id of those releases points at its Method.
bool Transformer::would_strand_a_loop(JNIEnv& jni) const {
  const Jvm& jvm = recording_.jvm;
  if (jvm.vm().version >= 17) return false;
  const hotspot::JitStates states(jvm.vm(), jvm.structs());
  const auto is_given_up = [&](jmethodID id) {
    return with_safe_memory([&](const Memory& memory) {
      const auto method = memory.address_at(Address::of(id));
      return method && states.of(memory, *method).refused_for_osr;
    });
  };
  return find_long_running(jvmti_, jni, is_given_up, false) != std::set<jmethodID>{};
}

// Among the classes with the nearest names, since JVMTI keeps an id for each method that it lists.
std::vector<std::string> Transformer::names_near(JNIEnv& jni, const std::string& pattern) const {
  constexpr std::size_t listed = 3, near_classes = 10, most_classes = 2000;
  const LocalFrame frame(jni);
  std::map<std::string, jclass, std::less<>> classes;
  for (jclass type : loaded_classes(jvmti_, jni)) {
    const std::string name = internal_name_of(jvmti_, type);
    if (!name.empty() && !contains(name, "$$Lambda") &&
        loader_of(jvmti_, jni, type) == Loader::other)
      classes[with_dots(name)] = type;
  }
  std::set<std::string_view> class_names;
  for (const auto& [name, type] : classes) class_names.insert(name);

  // A single word may be meant for a class or for a method.
  const std::size_t dot = pattern.rfind('.');
  const auto nearest = nearest_names(class_names, pattern.substr(0, dot),
                                     dot == pattern.npos ? most_classes : near_classes);
  const bool names_class =
      dot == pattern.npos && !nearest.empty() &&
      lower_case("." + std::string(nearest[0])).ends_with(lower_case("." + pattern));
  if (names_class) return {std::string(nearest[0]) + ".*"};
  std::set<std::string> names;
  for (const std::string_view name : nearest) {
    for (const DeclaredMethod& method : methods_of(jvmti_, classes.find(name)->second)) {
      if (!method.name.starts_with('<')) names.insert(std::string(name) + "." + method.name);
    }
  }
  const auto found = nearest_names({names.begin(), names.end()}, pattern, listed);
  return {found.begin(), found.end()};
}

}  // namespace jitsight::agent
