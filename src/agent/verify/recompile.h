// Replaces the code that was compiled before the agent came.
#pragma once

#include "agent/core/client.h"
#include "agent/jvm/jvm.h"

namespace jitsight::agent {

// Throws if code that is discarded now might never be compiled again.
void check_can_compile(const Jvm& jvm);

// Turns on full debug info, discards all compiled code, and waits until the methods that run
// have been compiled again or the client speaks. Throws, with no code discarded, if it cannot. Does
// nothing if all code has full records and lists what it inlined.
void recompile(Jvm& jvm, JNIEnv& jni, const Client& client);

// For a recording, which goes on with a notice if that fails.
void try_to_recompile(Jvm& jvm, JNIEnv& jni, const Client& client);

// The waiting alone. The client is told if the compilers do not come to rest.
void await_new_code(const Jvm& jvm, const Client& client);

}  // namespace jitsight::agent
