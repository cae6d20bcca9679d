// Sets up the events that sample accesses: the waste events, reuse, false-sharing, objects and
// numa.
#pragma once

#include <memory>

#include "agent/jvm.h"
#include "agent/live_objects.h"
#include "recording/records.h"
#include "sampling/object_tables.h"
#include "sampling/tickers.h"

namespace jitsight::agent {

class AccessEvents {
 public:
  // Does nothing if the settings have no such event. Throws if the machine or the JVM is unfit.
  AccessEvents(const Jvm& jvm, const Settings& settings, sampling::Sampler& sampler,
               sampling::DescriptorBudget& budget);

  // Fills in the sampler and the weighting, if the event is one of these.
  void describe(Event event, const sampling::Tickers& tickers,
                recording::EventStatus& status) const;

  // `live` is null if the JVM cannot sample objects.
  void take_sites_from(LiveObjects* live);

  // What the user should know by now.
  std::vector<recording::Notice> notices() const;

  // What these events have cost outside the handlers: delivering signals, and code that is slower
  // while a watchpoint is armed.
  Nanos watchpoint_time(std::uint64_t event_signals) const;

  void note_pause() {
    if (waste_) ++waste_->pauses;
  }

 private:
  std::unique_ptr<sampling::Waste> waste_;
  std::unique_ptr<sampling::ObjectTables> objects_;
  Nanos trap_cost_{};
  bool lacks_sites_ = false;
  std::uint64_t nodes_ = 0;  // For numa. 0 if unknown.
};

// Brings the counts of such an event up to date.
void update_access_counts(const sampling::Waste& waste, Event event,
                          recording::EventStatus& status);

}  // namespace jitsight::agent
