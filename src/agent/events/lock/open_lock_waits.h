// A thread reports a wait for a lock when it ends. This reports, from outside and piece by piece,
// those that are still going on, and the parks that began before they could be timed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/events/lock/awaited_lock.h"

namespace jitsight::sampling {

// Not for use by two threads at once, or while a slot changes hands.
class OpenLockWaits {
 public:
  explicit OpenLockWaits(Sampler& sampler) : sampler_(sampler) {}

  // Once the threads time their own waits.
  void start();

  // Several times a second. `ends_file` has it report all the waits up to now.
  void look(bool ends_file);

  void forget(const ThreadSlot& slot);

 private:
  struct Piece {
    TypedSampleMessage head{};
    std::vector<FrameWord> frames{};
    std::string type{};
  };

  // Nobody will say when it ends, so it is watched.
  struct EarlyPark {
    Nanos cpu_time{}, last_seen{};
    Piece last{};
  };

  void watch_early_parks(Nanos time);
  void report(ThreadSlot& slot, Nanos time);
  std::string type_of(const Memory& memory, const AwaitedLock& lock, CatalogScratch& scratch) const;
  void send(const Piece& piece);

  Sampler& sampler_;
  std::map<SlotIndex, EarlyPark> early_parks_;
  std::map<Address, ThreadId> holders_;  // By lock, for one round.
  Nanos next_round_ = Nanos::max();
};

}  // namespace jitsight::sampling
