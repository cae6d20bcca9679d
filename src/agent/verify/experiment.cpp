#include "agent/verify/experiment.h"

#include <atomic>
#include <memory>

#include "agent/core/own_thread.h"
#include "agent/verify/loaded_methods.h"
#include "agent/verify/recompile.h"
#include "agent/verify/white_box.h"
#include "base/error.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> under_way = false;

std::set<MethodName> read_names(const Fd& file) {
  const std::string text = read_to_end(file.get(), 64 << 20).value_or("");
  const std::vector<std::string_view> words = split(text, '\0');
  std::set<MethodName> names;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2)
    names.insert({std::string(words[i]), std::string(words[i + 1])});
  return names;
}

class Experiment {
 public:
  Experiment(Jvm& jvm, JNIEnv& jni, const Client& client)
      : jvm_(jvm), jni_(jni), client_(client), white_box_(jni, jvm.structs()), loaded_(jvm, jni) {}

  // Returns when the command says `stop`, goes away, or is silent for longer than it announced.
  void serve() {
    for (Nanos timeout = 1min;;) {
      client_.send(MessageType::ready);
      const auto order = client_.channel()->receive(timeout);
      if (!order) return;
      switch (order->kind) {
        case MessageType::methods: write_methods(order->file); break;
        case MessageType::prepare: prepare(); break;
        case MessageType::uninline: uninline(read_names(order->file)); break;
        default: return;
      }
      timeout = parse_duration(order->text, "timeout");
    }
  }

  // The JVM does not know which code calls a method, so all that is newer than the change goes.
  void restore() {
    if (forbidden_.empty()) return;
    for (jmethodID method : forbidden_) white_box_.forbid_inlining(method, false);
    forbidden_.clear();
    await_present_compilations();
    std::set<MethodName> newer;
    for (CompiledMethod& code : CompiledCode::list(jvm_).in_use) {
      if (!older_code_.contains(code.compile_id)) newer.insert(std::move(code.method));
    }
    // Each one takes a search of the code cache, and stops every thread.
    const Nanos deadline = now() + 2s;
    for (jmethodID method : loaded_.find(newer)) {
      if (now() > deadline) return white_box_.discard_all_code();
      white_box_.discard_code_of(method);
    }
  }

 private:
  void write_methods(const Fd& file) const {
    if (!write_all(file.get(), loaded_.list()))
      throw Error("cannot list the JVM's methods: " + describe_errno());
  }

  void prepare() {
    check_can_compile(jvm_);
    jvm_.ask_for_full_debug_records(false);
    recompile(jvm_, jni_, client_);
  }

  void uninline(const std::set<MethodName>& names) {
    const std::vector<jmethodID> methods = loaded_.find(names);
    for (const CompiledMethod& code : CompiledCode::list(jvm_).in_use)
      older_code_.insert(code.compile_id);
    forbidden_.reserve(forbidden_.size() + methods.size());
    for (jmethodID method : methods) {
      if (!white_box_.forbid_inlining(method, true)) forbidden_.push_back(method);
    }
    await_present_compilations();
    for (jmethodID method : forbidden_) white_box_.discard_code_of(method);
    await_new_code(jvm_, client_);
  }

  Jvm& jvm_;
  JNIEnv& jni_;
  const Client& client_;
  const WhiteBox white_box_;
  const LoadedMethods loaded_;
  std::vector<jmethodID> forbidden_;  // Not those that were never to be inlined anyway.
  std::set<std::uint32_t> older_code_;
};

// Returns what went wrong, or nothing.
template <typename Body>
std::string attempt(Body body) {
  try {
    body();
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

void run_experiment(Jvm& jvm, const Client& client) {
  JNIEnv* jni = jvm.attach_own_thread("jitsight verify");
  const std::string problem = attempt([&] {
    if (!jni) throw Error("the JVM did not accept the agent's thread. It may be out of memory.");
    Experiment experiment(jvm, *jni, client);
    const std::string failure = attempt([&] { experiment.serve(); });
    experiment.restore();
    if (!failure.empty()) throw Error(failure);
  });
  if (jni) jvm.detach_own_thread();
  under_way = false;
  client.send(problem.empty() ? MessageType::finished : MessageType::error, problem);
}

}  // namespace

void start_experiment(Jvm& jvm, Client& client) {
  if (!client.channel())
    throw Error("the option verify is for the command: use 'jitsight verify'.");
  if (under_way.exchange(true))
    throw Error("another 'jitsight verify' is at work in this JVM. Wait for its end.");
  const auto shared = std::make_shared<Client>(std::move(client));
  try {
    start_own_thread("jitsight verify", [&jvm, shared] { run_experiment(jvm, *shared); }).detach();
  } catch (const std::system_error&) {
    under_way = false;
    shared->send(MessageType::error, "the JVM cannot start another thread. Raise its 'ulimit -u'.");
  }
}

}  // namespace jitsight::agent
