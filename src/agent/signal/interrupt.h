#pragma once

#include "agent/signal/handler.h"
#include "agent/signal/walker.h"

namespace jitsight::sampling {

// One signal on one thread.
struct Interrupt {
  // Empty if there was no room to name its frames.
  std::span<const FrameWord> take_stack(Arrival arrival) const noexcept {
    Catalog catalog(memory, sampler.sources, scratch.catalog);
    const auto frames = walk(memory, catalog, {arch::Registers(context), slot.java_thread, arrival},
                             std::span(scratch.frames).first(sampler.depth + 1));
    return frames.first(catalog.ran_out_of_room() ? 0 : frames.size());
  }

  Sampler& sampler;
  ThreadSlot& slot;
  Scratch& scratch;
  const Memory& memory;
  const ucontext_t& context;
  Nanos time;
};

// Claims the lowest clear bit, whose object is the likeliest to be in the processor's cache.
inline std::optional<int> claim_bit(std::atomic<std::uint64_t>& in_use) noexcept {
  for (std::uint64_t used = 0; used != ~std::uint64_t{0};) {
    if (in_use.compare_exchange_weak(used, used | (used + 1))) return std::countr_one(used);
  }
  return std::nullopt;
}

// Working memory for a walk outside a signal handler.
class ScratchLease {
 public:
  explicit ScratchLease(Sampler& sampler) noexcept : sampler_(sampler) {
    if (const auto index = claim_bit(sampler.scratches_in_use))
      scratch = &sampler.scratches[*index];
  }
  ScratchLease(const ScratchLease&) = delete;
  ~ScratchLease() {
    if (scratch)
      sampler_.scratches_in_use &= ~(std::uint64_t{1} << (scratch - sampler_.scratches.data()));
  }

  template <typename Use>
  auto with_memory(Use use) const {
    return sampler_.may_fault ? use(GuardedMemory()) : use(KernelMemory(scratch->lines));
  }

  Scratch* scratch = nullptr;  // Null if all are in use.

 private:
  Sampler& sampler_;
};

}  // namespace jitsight::sampling
