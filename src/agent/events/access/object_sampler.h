// Takes the samples of objects and numa: the access that a tick or a counter points at, with its
// object, the object's allocation site and the page's node.
#pragma once

#include "agent/events/access/members.h"
#include "arch/nearby_access.h"

namespace jitsight::sampling {

struct ObjectTick {
  bool is_due = false;
  Address instruction{}, address{};  // If a counter has chosen them.
};

// What a sample leaves for the watchpoints to do.
struct FollowUp {
  Address instruction{};  // Its next run is to be sampled, since this one's address is gone.
  std::optional<Probe> probe{};
};

// For the length of one signal, on a thread in Java code.
class ObjectSampler {
 public:
  ObjectSampler(const Interrupt& interrupt, const Memory& memory) noexcept;

  FollowUp sample(ObjectTick tick) noexcept;

  // The thread has come to the instruction of a FollowUp.
  FollowUp sample_next_instruction() noexcept;

 private:
  template <typename Choose>
  std::optional<arch::NearbyAccess> look_ahead(Choose choose) noexcept;
  FollowUp sample_counted(ObjectTick tick) noexcept;
  bool is_array_length(const arch::NearbyAccess& access) const noexcept;
  bool send_any_access_for_numa() noexcept;
  FollowUp send(const arch::NearbyAccess& access, EventSet events) noexcept;
  bool find_nodes(Address address, ObjectMessage& message) noexcept;
  std::span<const FrameWord> stack_at(Address pc) noexcept;
  Address blob_at(Address pc) const noexcept;

  const Interrupt& interrupt_;
  const Memory& memory_;
  WasteState& waste_;
  ObjectTables& tables_;
  const arch::Registers registers_;
  Random random_;
};

}  // namespace jitsight::sampling
