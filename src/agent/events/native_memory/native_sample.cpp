#include "agent/events/native_memory/native_sample.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "agent/events/spans/spans.h"
#include "agent/signal/interrupt.h"
#include "agent/signal/thread_name.h"

namespace jitsight::sampling {
namespace {

struct KeepErrno {
  ~KeepErrno() { errno = saved; }
  const int saved = errno;
};

// Null for the agent's own threads, and for one that has not been found yet.
ThreadSlot* own_slot(Sampler& sampler) {
  static constinit std::array<std::atomic<SlotIndex>, 4096> hints{};
  const int tid = int(::syscall(SYS_gettid));
  auto& hint = hints[tid % hints.size()];
  if (ThreadSlot& slot = sampler.slots[hint]; slot.tid == tid) return &slot;
  for (ThreadSlot& slot : sampler.slots.first(sampler.slots_used)) {
    if (slot.tid != tid) continue;
    hint = sampler.index_of(slot);
    return &slot;
  }
  return nullptr;
}

// A walk takes about 7 KiB, and a fault in it a signal frame. The JVM keeps far more than that free
// on its threads, so they are not probed for a guard page.
bool has_room_on_stack(Address sp, bool is_java_thread) {
  constexpr std::int64_t needed = 16 << 10, page = 4096;
  stack_t alternate{};
  ::syscall(SYS_sigaltstack, nullptr, &alternate);
  if (alternate.ss_flags & SS_ONSTACK) return sp - Address::of(alternate.ss_sp) >= needed;
  std::uint64_t word = 0;
  for (std::int64_t below = page; !is_java_thread && below <= needed; below += page) {
    if (!read_through_kernel(sp - below, {&word, 1})) return false;
  }
  return true;
}

// A fault whose signal is blocked ends the process.
bool are_faults_blocked() {
  std::uint64_t blocked = 0;
  ::syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &blocked, sizeof blocked);
  return (blocked & (1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1))) != 0;
}

// The compilers' scratch memory is most of what a JVM allocates, and no line of the program's
// causes it. So the JVM's own threads have a longer period.
std::uint64_t thinned(std::uint64_t weight, Nanos time) {
  constexpr std::uint32_t longer = 64, keys = 1 << 20;
  const std::uint64_t period = longer * native_hooks.bytes.period();
  if (weight >= period) return weight;
  return Random{std::uint64_t(time.count())}.below(keys) < weight * keys / period ? period : 0;
}

enum class Outcome : std::uint8_t { sent, own_allocation, lost };

Outcome send(Sampler& sampler, const NativeSampleMessage& head, std::span<const FrameWord> frames) {
  const bool is_tracked =
      native_hooks.tracks_blocks && !hooked_functions[head.function].maps_pages();
  if (is_tracked && !native_hooks.blocks.add(head.block)) return Outcome::lost;
  if (native_hooks.tracks_blocks && !is_tracked) native_hooks.has_sampled_mapping = true;
  if (sampler.sources.ring.write(MessageKind::native_sample,
                                 {bytes_of(head), std::as_bytes(frames)}))
    return Outcome::sent;
  if (is_tracked) native_hooks.blocks.remove(head.block);
  return Outcome::lost;
}

[[gnu::noinline]] Outcome walk_and_send(Sampler& sampler, ThreadSlot* slot, Scratch& scratch,
                                        const Memory& memory, arch::Frame start,
                                        NativeSampleMessage head) {
  constexpr std::size_t hook_frames = 3;
  const Address thread = slot ? slot->java_thread.load() : Address{};
  Catalog catalog(memory, sampler.sources, scratch.catalog);
  const auto frames =
      walk(memory, catalog, {arch::Registers(start), thread, Arrival::from_leaf},
           std::span(scratch.frames)
               .first(std::min(sampler.depth + hook_frames, scratch.frames.size())));
  if (catalog.ran_out_of_room()) return Outcome::lost;
  const auto is_own = [&](FrameWord frame) {
    return frame.kind() == FrameWord::Kind::library &&
           sampler.sources.tables.images[frame.image()].code.contains(hook_of(0));
  };
  const auto caller = std::ranges::find_if_not(frames, is_own);
  if (std::any_of(caller, frames.end(), is_own)) return Outcome::own_allocation;
  if (slot) {
    follow_own_name(sampler, *slot, memory, scratch.catalog);
    head.thread = slot->id;
    head.span = spans.sample(memory, sampler.sources.vm, thread);
  }
  return send(sampler, head, {caller, frames.end()});
}

Outcome sample(Sampler& sampler, ThreadSlot* slot, arch::Frame start, NativeSampleMessage head) {
  if (slot) slot->sampled.store(true, std::memory_order_relaxed);
  const ScratchLease lease(sampler);
  if (!lease.scratch || !has_room_on_stack(start.sp, slot && slot->java_thread.load())) {
    const FrameWord unknown(FrameWord::Kind::unknown);
    if (slot) head.thread = slot->id;
    return send(sampler, head, {&unknown, 1});
  }
  Scratch& scratch = *lease.scratch;
  return sampler.may_fault && !are_faults_blocked()
             ? walk_and_send(sampler, slot, scratch, GuardedMemory(), start, head)
             : walk_and_send(sampler, slot, scratch, KernelMemory(scratch.lines), start, head);
}

}  // namespace

[[gnu::noinline]] void send_native_sample(std::uint8_t function, Address block, std::uint64_t size,
                                          std::uint64_t weight, Address site,
                                          std::uint64_t source) noexcept {
  const KeepErrno keep;
  const SamplerLease lease;
  if (!lease.sampler) return;
  const Nanos time = now();
  ThreadSlot* slot = own_slot(*lease.sampler);
  if (native_hooks.jvm_code.contains(site) && !(slot && slot->java_thread.load()))
    weight = thinned(weight, time);
  if (weight == 0) return;
  native_hooks.bytes.count(source, size);
  const arch::Frame caller{Address::of(__builtin_return_address(0)),
                           Address::of(__builtin_dwarf_cfa()),
                           *static_cast<const Address*>(__builtin_frame_address(0))};
  Counters& counters = lease.sampler->counters;
  if (sample(*lease.sampler, slot, caller, {time, block, size, weight, {}, {}, function}) ==
      Outcome::lost)
    ++counters.lost[raw(Event::native_alloc)];
  counters.handler_nanos.fetch_add((now() - time).count(), std::memory_order_relaxed);
}

void send_unmapping(const UnmapMessage& message) noexcept {
  const KeepErrno keep;
  const SamplerLease lease;
  if (lease.sampler && !lease.sampler->sources.ring.write(MessageKind::unmap, {bytes_of(message)}))
    ++lease.sampler->counters.lost[raw(Event::native_live)];
}

}  // namespace jitsight::sampling
