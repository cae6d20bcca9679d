// The code in this target interrupts the application at any instruction, even inside malloc or the
// dynamic linker. So it allocates nothing, takes no lock, never waits, uses no thread-local, and
// calls neither JNI nor JVMTI. It reads the JVM only through a Memory, and takes little stack.
// No signal may become pending while its thread is in the kernel, or a system call would end early.
// So only three kinds of sender are used: perf events that exclude the kernel, and CPU timers and
// perf's SIGTRAP on the kernels that hold them back until the thread leaves.
// tests/e2e/agent-library.test.js checks which outside functions it can reach.
#pragma once

#include <csignal>

#include "agent/events/access/access_picker.h"
#include "agent/events/alloc/tlab_sample.h"
#include "agent/events/safepoints/safepoint_watch.h"
#include "agent/signal/catalog.h"
#include "agent/signal/guarded_memory.h"
#include "agent/signal/thread_slot.h"
#include "hotspot/frames/monitors.h"
#include "hotspot/frames/thread_objects.h"

namespace jitsight::sampling {

struct ObjectTables;
struct WasteState;

// One running handler's working memory.
struct Scratch {
  KernelFrames::Buffer kernel_record;
  std::array<FrameWord, max_depth + 1> frames;
  CatalogScratch catalog;
  PickerScratch picker;
  KernelMemory::Lines lines;
};

struct Counters {
  std::atomic<std::uint64_t> signals = 0, timer_signals = 0, kernel_ring_ticks = 0;
  std::atomic<std::int64_t> handler_nanos = 0;
  std::array<std::atomic<std::uint64_t>, event_count> lost{};
};

// All that the handlers of one recording share.
struct Sampler {
  static constexpr std::size_t scratch_count = 64, max_descriptor = 1 << 20;

  // So that the event's signals find their thread.
  bool claim_descriptor(int event, const ThreadSlot& slot) noexcept {
    if (std::size_t(event) >= slot_of_descriptor.size()) return false;
    slot_of_descriptor[event] = index_of(slot);
    return true;
  }

  SlotIndex index_of(const ThreadSlot& slot) const { return &slot - slots.data(); }

  CatalogSources sources;
  std::uint32_t depth;
  Nanos shortest_interval;
  int signal;
  std::uint8_t generation;  // Tells its signals from those of earlier recordings.
  bool timers_see_kernel;
  std::span<ThreadSlot> slots;
  std::span<std::atomic<SlotIndex>> slot_of_descriptor;
  std::span<Scratch> scratches;

  std::array<std::uint64_t, ticker_count> periods{};
  std::optional<perf_event_attr> kernel_event{};  // For KernelRing, if it may be opened.
  WasteState* waste = nullptr;                    // For all the events that sample accesses.
  ObjectTables* objects = nullptr;
  std::optional<hotspot::Monitors> monitors{};
  std::optional<hotspot::ThreadObjects> thread_objects{};
  std::optional<TlabHooks> tlab_hooks{};
  std::atomic<SafepointWatch*> safepoints = nullptr;
  bool traces_calls = false;
  std::atomic<Nanos> wall_round{};  // How long the last tick of wall took, for all threads.
  struct Counter {
    Event event;
    bool is_precise;
  };
  std::size_t counter_count = 0;
  std::array<Counter, max_counters> named_counters{};  // For the tickers from `for_counter` on.
  std::atomic<std::size_t> slots_used = 0;             // No later slot has ever had a thread.
  std::atomic<bool> may_fault = false;                 // Whether GuardedMemory is safe to use.
  std::atomic<Nanos> next_check{};
  std::atomic<std::size_t> known_threads = 0;
  std::atomic<std::uint32_t> last_thread_id = 0;
  std::atomic<std::uint64_t> scratches_in_use = 0;
  Counters counters{};
};

// Travels with the signals of timers, and with perf's SIGTRAP.
struct SignalValue {
  static constexpr std::uint32_t ours = 0x6a69'7473;

  SlotIndex slot;
  TickerRole role;
  std::uint8_t generation;
  std::uint32_t tag = ours;
};

// Only one is active at a time. With a null `sampler`, returns when no handler uses the last one.
void activate(Sampler* sampler) noexcept;

// Keeps the active sampler from going away.
struct SamplerLease {
  SamplerLease() noexcept;
  SamplerLease(const SamplerLease&) = delete;
  ~SamplerLease();

  Sampler* sampler = nullptr;  // Null if none is active.
};

// The `si_code` of a perf event's SIGTRAP.
constexpr int perf_trap_code = 6;

void handle_signal(int signal, siginfo_t* info, void* context) noexcept;

}  // namespace jitsight::sampling
