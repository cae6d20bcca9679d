// The watchpoint engine. It follows a picked access to the next one, and gives the verdict.
#pragma once

#include "agent/events/access/object_sampler.h"
#include "agent/events/access/watches.h"
#include "agent/signal/interrupt.h"

namespace jitsight::sampling {

// Reads the words that hold a watched byte through the kernel, so that the agent's own reading
// does not set off the watchpoint.
class UnwatchedMemory final : public Memory {
 public:
  UnwatchedMemory(const Memory& memory, AddressRange heap, const WatchSet& set)
      : memory_(memory), heap_(heap), set_(set) {}

  Word aligned_word(Address address) const noexcept override;

 private:
  const Memory& memory_;
  const AddressRange heap_;
  const WatchSet& set_;
};

// For the length of one signal.
class Watcher {
 public:
  Watcher(const Interrupt& interrupt, WatchSet& set) noexcept;

  // Deals with whatever has happened since the last signal. True if the thread has come to where
  // the search goes on.
  bool handle_hits() noexcept;

  // Frees `count` watchpoints, without bias against pairs that lie far apart.
  void make_room(int count) noexcept;

  bool watch(const Pick& pick, EventSet events, std::uint32_t weight) noexcept;
  bool break_at(Address pc) noexcept;

  // Drops the breakpoint, and the predictions that have not come true.
  void drop_unconfirmed() noexcept;

  // For a thread that backs off.
  void drop_all() noexcept;

  // Switches off the watchpoints that were freed and not used again.
  void finish() noexcept;

  // At each tick of objects and numa.
  void age_object_watches() noexcept;
  void follow(const FollowUp& follow_up) noexcept;

  // For false-sharing: uses the free watchpoints, but for `spared` of them.
  void watch_neighbours(int spared) noexcept;

  const Memory& memory() const { return memory_; }

 private:
  Watch* free_watch() noexcept;
  void end(Watch& watch, Count how) noexcept;
  void confirm(Watch& watch) noexcept;
  void judge(Watch& watch) noexcept;
  void decide(Watch& watch, Event event, bool wasted) noexcept;
  void settle(Watch& watch, Event event, bool was_sent) noexcept;
  bool send(MessageKind kind, Bytes head) noexcept;
  bool may_be_for_another_thread(const Pick& pick) const noexcept;
  bool is_by_the_jvm(const arch::PastAccess& access) const noexcept;
  std::optional<std::uint64_t> read_window(const Watch& watch) const noexcept;
  std::span<const FrameWord> stack(Arrival arrival) noexcept;
  std::uint16_t key_of(const Watch& watch) const noexcept;

  // watcher_objects.cpp
  void drop_side_watch(Watch& watch) noexcept;
  FollowUp arrive(Watch& watch) noexcept;
  void end_probe(Watch& watch) noexcept;
  void begin_object_pair(Watch& watch) noexcept;
  void note_reuse(Watch& watch, bool writes) noexcept;
  void note_neighbour(Watch& watch) noexcept;
  void send_store(AddressRange bytes, const Touched& touched) noexcept;

  const Interrupt& interrupt_;
  WasteState& waste_;
  WatchSet& set_;
  const UnwatchedMemory memory_;
  const arch::Registers registers_;
  const Nanos clock_;  // For reuse: the CPU time of the thread's own work.
  std::span<const FrameWord> stack_;
  bool noted_neighbour_ = false;
};

}  // namespace jitsight::sampling
