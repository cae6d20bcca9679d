// What `record -- COMMAND` names in JAVA_TOOL_OPTIONS. A JVM ends at once if it cannot load an
// agent, and a command may start JVMs that the agent was not built for. Any 64-bit JVM can load
// this library, which passes the call on to the agent, or says why not and lets the JVM run.
#include "loader/tell_command.h"

using jitsight::loader::tell_command;

extern "C" [[gnu::visibility("default")]] int Agent_OnLoad(void* vm, char* options, void* unused) {
  if (!gnu_get_libc_version) {
    tell_command(options,
                 "it uses musl or another C library, and jitsight's agent needs glibc. Run the "
                 "program on a JDK for glibc.");
    return 0;
  }
  // Not a tail call: glibc takes $ORIGIN from the return address.
  constexpr int bind_now = 2;
  void* agent = dlopen("$ORIGIN/libjitsight.so", bind_now);
  if (void* entry = agent ? dlsym(agent, "Agent_OnLoad") : nullptr) {
    return reinterpret_cast<decltype(&Agent_OnLoad)>(entry)(vm, options, unused);
  }
  char cause[900];
  snprintf(cause, sizeof cause,
           "it cannot load the agent: %s. It has glibc %s; a release package's agent needs 2.17.",
           dlerror(), gnu_get_libc_version());
  tell_command(options, cause);
  return 0;
}
