// Samples that a Java thread takes of itself, in a callback from the JVM and not in a signal
// handler.
#pragma once

#include <jvmti.h>

#include <algorithm>
#include <string>

#include "agent/signal/messages.h"

namespace jitsight::agent {

// Walks the calling thread's stack from its last Java frame, and sends it with `head`, whose thread
// and length are filled in. False if nothing was sent. It never enters the JVM, so a thread that
// the JVM suspends cannot hold up the end of a recording.
bool send_own_sample(sampling::TypedSampleMessage head, std::string_view type) noexcept;

// Sets the calling thread's `ThreadSlot::lock_wait`, and returns what it was.
Nanos exchange_lock_wait(Nanos value) noexcept;

// The descriptor of a class, such as "[Ljava/lang/String;".
std::string descriptor_of(jvmtiEnv& jvmti, jclass type);

// Uniform in (0, 1].
double random_share() noexcept;

// Rounds up or down by chance, so that sums are right on average.
inline std::uint32_t round_by_chance(double number) noexcept {
  return std::uint32_t(std::min(number + 1 - random_share(), double(UINT32_MAX)));
}

}  // namespace jitsight::agent
