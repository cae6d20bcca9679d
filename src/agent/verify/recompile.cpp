#include "agent/verify/recompile.h"

#include <algorithm>
#include <set>

#include "agent/verify/compilers.h"
#include "agent/verify/white_box.h"
#include "base/error.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

// Code that stayed, and code from a compilation that was under way or that ignores the option. A
// small method may have no record between its safepoints in any case.
std::set<MethodName> find_unreached(const CompiledCode& before, const CompiledCode& after) {
  constexpr std::size_t many_records = 32;
  std::set<std::uint32_t> old_ids;
  for (const CompiledMethod& code : before.in_use) old_ids.insert(code.compile_id);
  std::set<MethodName> unreached;
  for (const CompiledMethod& code : after.in_use) {
    if (code.has_records_between_safepoints) continue;
    if (old_ids.contains(code.compile_id) || code.records >= many_records)
      unreached.insert(code.method);
  }
  return unreached;
}

std::string list_names(const std::set<MethodName>& methods) {
  constexpr std::size_t most = 20;
  std::string text;
  std::size_t listed = 0;
  for (const MethodName& method : methods) {
    if (listed == most) return text + " and " + std::to_string(methods.size() - most) + " more";
    std::string name = method.holder + "." + method.name;
    std::ranges::replace(name, '/', '.');
    text += (listed++ == 0 ? "" : ", ") + printable(name);
  }
  return text;
}

}  // namespace

void check_can_compile(const Jvm& jvm) {
  const CompiledCode code = CompiledCode::list(jvm);
  if (code.in_use.empty()) return;
  // The JVM clears this option when it gives up compiling for good.
  if (!jvm.structs().flag_is_on("UseCompiler") || code.share_of_cache > 0.9) {
    throw Error(
        "this JVM's code cache is full, so code that is discarded might stay interpreted. Start "
        "it with a larger -XX:ReservedCodeCacheSize.");
  }
}

void recompile(Jvm& jvm, JNIEnv& jni, const Client& client) {
  if (jvm.all_code_has_full_records() && jvm.knows_where_methods_are_inlined()) return;
  check_can_compile(jvm);
  const WhiteBox white_box(jni, jvm.structs());
  jvm.insist_on_full_debug_records();
  await_present_compilations();
  const CompiledCode before = CompiledCode::list(jvm);
  white_box.discard_all_code();
  await_new_code(jvm, client);
  const std::set<MethodName> unreached = find_unreached(before, CompiledCode::list(jvm));
  if (unreached.empty()) return jvm.note_all_code_is_new();
  client.send(MessageType::notice,
              "these methods could not be reached, and keep their coarse records: " +
                  list_names(unreached) + ". Try again later.");
}

void try_to_recompile(Jvm& jvm, JNIEnv& jni, const Client& client) {
  try {
    recompile(jvm, jni, client);
  } catch (const Error& error) {
    client.send(MessageType::notice, std::string("no method was compiled again: ") + error.what());
  }
}

void await_new_code(const Jvm& jvm, const Client& client) {
  const auto client_speaks = [&] {
    return client.channel() && wait_readable(client.channel()->fd(), Nanos{});
  };
  if (await_idle_compilers(jvm, client_speaks)) return;
  client.send(MessageType::notice, "the JVM is still compiling after " +
                                       format_duration(max_settling_time) +
                                       ", so the samples include some of its warming up.");
}

}  // namespace jitsight::agent
