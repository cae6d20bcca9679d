// Takes the samples of objects and numa: the access that a tick or a counter points at, with its
// object, the object's allocation site and the page's node.
#pragma once

#include "sampling/members.h"
#include "x86/nearby_access.h"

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
  ObjectSampler(const Visit& visit, const Memory& memory) noexcept;

  FollowUp sample(ObjectTick tick) noexcept;

  // The thread has come to the instruction of a FollowUp.
  FollowUp sample_next_instruction() noexcept;

 private:
  template <typename Choose>
  std::optional<x86::NearbyAccess> look_ahead(Choose choose) noexcept;
  FollowUp sample_counted(ObjectTick tick) noexcept;
  bool is_array_length(const x86::NearbyAccess& access) const noexcept;
  bool send_any_access_for_numa() noexcept;
  FollowUp send(const x86::NearbyAccess& access, EventSet events) noexcept;
  bool find_nodes(Address address, ObjectMessage& message) noexcept;
  std::span<const FrameWord> stack_at(Address pc) noexcept;
  Address blob_at(Address pc) const noexcept;

  const Visit& visit_;
  const Memory& memory_;
  Waste& waste_;
  ObjectTables& tables_;
  const x86::Registers registers_;
  Random random_;
};

}  // namespace jitsight::sampling
