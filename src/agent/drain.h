// Moves what the handlers have sent from the ring into the recording. For one thread at a time.
#pragma once

#include "agent/jvm.h"
#include "agent/live_objects.h"
#include "agent/object_drain.h"
#include "agent/stack_table.h"
#include "agent/typed_stacks.h"
#include "sampling/handler.h"

namespace jitsight::agent {

class Drain {
 public:
  // Times in the recording count from `origin`. `live` is null unless objects are tracked.
  Drain(sampling::Sampler& sampler, Jvm& jvm, LiveObjects* live, Fd file, Nanos origin);

  void read_ring();

  // Throws if the file cannot be written.
  void flush(const recording::Progress& progress, bool in_a_hurry);

  void add_event(Event event, const recording::EventStatus& status);
  void add_live_samples(std::span<const recording::Sample> samples);
  recording::Writer& writer() { return writer_; }

  std::uint64_t samples() const;
  std::uint64_t lost() const;

 private:
  void read_messages();
  void add_sample(sampling::Bytes message, bool is_repeat);
  void add_typed_sample(sampling::Bytes message);
  const std::string* name_of(Event event) const;  // Null if it is not recorded.
  void add_first_access(sampling::Bytes message);
  void add_verdict(sampling::Bytes message);
  Nanos since_origin(Nanos time) const { return std::max(time - origin_, Nanos{}); }

  sampling::Sampler& sampler_;
  LiveObjects* live_;
  const Nanos origin_;
  recording::Writer writer_;
  Libraries libraries_;
  std::optional<CodeCopier> code_;
  StackTable stacks_;
  ObjectDrain objects_{stacks_, writer_, origin_};
  TypedStacks allocations_{recording::PlaceKind::allocated_type, sampler_.sources.tables, writer_};
  TypedStacks locks_{recording::PlaceKind::lock_type, sampler_.sources.tables, writer_};
  std::vector<std::pair<Event, recording::EventStatus>> events_;
  std::vector<recording::Sample> last_wall_samples_;  // By slot.
  std::map<std::uint16_t, StackId> first_accesses_;   // By watch.
  std::uint64_t samples_ = 0;
};

}  // namespace jitsight::agent
