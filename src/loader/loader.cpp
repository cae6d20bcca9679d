// What `record -- COMMAND` names in JAVA_TOOL_OPTIONS. A JVM ends at once if it cannot load an
// agent, and a command may start JVMs that the agent was not built for. Any x86-64 JVM can load
// this library, which passes the call on to the agent, or says why not and lets the JVM run.
//
// Use only functions that glibc 2.17 and musl both have.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>

extern "C" [[gnu::weak]] const char* gnu_get_libc_version();

extern "C" [[gnu::visibility("default")]] int Agent_OnLoad(void* vm, char* options, void* unused) {
  if (!gnu_get_libc_version) {
    ::dprintf(STDERR_FILENO,
              "jitsight: process %d runs on, unrecorded: it uses musl or another C library, and "
              "jitsight's agent needs glibc. Run the program on a JDK for glibc.\n",
              ::getpid());
    return 0;
  }
  // Not a tail call: glibc takes $ORIGIN from the return address.
  void* agent = ::dlopen("$ORIGIN/libjitsight.so", RTLD_NOW);
  if (void* entry = agent ? ::dlsym(agent, "Agent_OnLoad") : nullptr) {
    return reinterpret_cast<decltype(&Agent_OnLoad)>(entry)(vm, options, unused);
  }
  ::dprintf(STDERR_FILENO,
            "jitsight: process %d runs on, unrecorded: it cannot load the agent: %s. It has glibc "
            "%s; a release package's agent needs 2.17.\n",
            ::getpid(), ::dlerror(), gnu_get_libc_version());
  return 0;
}
