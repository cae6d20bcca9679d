// When a program's main method returns, all that its local variables held becomes garbage, so the
// collection at the exit cannot show such a leak. This keeps what earlier collections found
// reachable, from the sites whose objects pile up.
#pragma once

#include <map>
#include <unordered_set>

#include "agent/events/alloc/live_objects.h"

namespace jitsight::agent {

class GrowingSites {
 public:
  explicit GrowingSites(const LiveObjects& objects) : objects_(objects) {}

  // Whether some site has grown enough to be worth a concurrent cycle. The objects that were made
  // before `collected_at` have outlived a collection.
  bool has_growth(Nanos collected_at) const;

  // The same, if it is time to look again.
  bool wants_cycle(Nanos collected_at);

  // After a cycle that examined all the objects made before `time`, and a sweep.
  void note_cycle(Nanos time);

  // What the last cycle found reachable and is gone now, if that cycle was close to the end.
  std::vector<recording::Sample> lost_at_exit() const;
  Nanos last_cycle() const { return last_cycle_ - start_; }

 private:
  struct Site {
    std::uint64_t bytes = 0;  // At the last cycle.
    bool turns_over = false;  // Objects that a cycle found reachable have died since.
  };
  struct Held {
    std::uint32_t serial;
    recording::Sample sample;
  };

  std::map<StackId, std::uint64_t> bytes_by_site(Nanos made_before) const;
  std::unordered_set<std::uint32_t> tracked_serials() const;

  const LiveObjects& objects_;
  const Nanos start_ = now();
  Nanos last_cycle_ = start_, next_look_ = start_ + std::chrono::seconds(1);
  std::map<StackId, Site> sites_;
  std::vector<Held> held_;
};

}  // namespace jitsight::agent
