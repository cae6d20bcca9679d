#include "agent/jvm/own_sample.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "agent/signal/interrupt.h"
#include "agent/signal/typed_sample.h"

namespace jitsight::agent {
namespace {

using namespace sampling;

// Null for the agent's own threads, and for one that is only starting or ending.
ThreadSlot* own_slot(Sampler& sampler) {
  thread_local const int tid = int(::syscall(SYS_gettid));
  thread_local std::size_t index = 0;
  if (sampler.slots[index].tid != tid) {
    const auto used = sampler.slots.first(sampler.slots_used);
    const auto found = std::ranges::find_if(used, [](auto& slot) { return slot.tid == tid; });
    if (found == used.end()) return nullptr;
    index = found - used.begin();
  }
  return sampler.slots[index].java_thread.load() ? &sampler.slots[index] : nullptr;
}

}  // namespace

bool send_own_sample(TypedSampleMessage head, std::string_view type) noexcept {
  const SamplerLease lease;
  ThreadSlot* slot = lease.sampler ? own_slot(*lease.sampler) : nullptr;
  if (!slot) return false;
  Sampler& sampler = *lease.sampler;
  const ScratchLease memory_lease(sampler);
  if (!memory_lease.scratch) return count_lost_sample(sampler, head.event);
  const bool sent = memory_lease.with_memory([&](const Memory& memory) {
    return send_typed_sample({sampler, *slot, *memory_lease.scratch, memory}, head, type);
  });
  sampler.counters.handler_nanos.fetch_add((now() - head.time).count(), std::memory_order_relaxed);
  return sent;
}

Nanos exchange_lock_wait(Nanos value) noexcept {
  const SamplerLease lease;
  ThreadSlot* slot = lease.sampler ? own_slot(*lease.sampler) : nullptr;
  return slot ? slot->lock_wait.exchange(value) : Nanos{};
}

std::string descriptor_of(jvmtiEnv& jvmti, jclass type) {
  char* text = nullptr;
  if (jvmti.GetClassSignature(type, &text, nullptr) != JVMTI_ERROR_NONE) return "";
  std::string descriptor = text;
  jvmti.Deallocate(reinterpret_cast<unsigned char*>(text));
  return descriptor;
}

double random_share() noexcept {
  thread_local Random random{std::uint64_t(now().count())};
  return double(random.below(1 << 30) + 1) / (1 << 30);
}

}  // namespace jitsight::agent
