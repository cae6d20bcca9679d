#include "agent/jvm/known_faults.h"

#include "base/text.h"

namespace jitsight::agent {
namespace {

// JDK-8201516: when C2 renumbers its nodes, their debug notes keep the old numbers. The fix is in
// 21, and went back to the updates of mid-2023. It is not in 8u472.
bool mixes_up_debug_notes(int release, std::string_view version) {
  const auto parts = split(version.substr(0, version.find_first_of("-+")), '.');
  const int update = parts.size() < 3 ? 0 : parse_integer<int>(parts[2]).value_or(0);
  switch (release) {
    case 11: return update < 20;
    case 17: return update < 8;
    case 20: return update < 1;
    default: return release < 21;
  }
}

}  // namespace

std::optional<recording::Notice> fault_in_debug_records(const Jvm& jvm, JNIEnv& jni) {
  const auto is_on = [&](const char* flag) { return jvm.structs().flag_is_on(flag); };
  if (!mixes_up_debug_notes(jvm.vm().version, jvm.system_property(jni, "java.version")) ||
      !is_on("RenumberLiveNodes") || !is_on("DebugNonSafepoints") || !is_on("UseCompiler")) {
    return std::nullopt;
  }
  return recording::Notice{
      "unreliable-debug-info",
      "This JVM's C2 compiler can give instructions to unrelated inlined methods (JDK-8201516). "
      "The compiled methods that --physical shows are right. Recent updates of JDK 11, 17 and "
      "later have the fix, and their earlier ones take -XX:-RenumberLiveNodes."};
}

}  // namespace jitsight::agent
