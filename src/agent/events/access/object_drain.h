// Turns the messages of objects, numa, reuse and false-sharing into records.
#pragma once

#include <unordered_map>

#include "agent/events/access/object_tables.h"
#include "agent/writer/drain.h"
#include "recording/definitions.h"

namespace jitsight::agent {

class ObjectDrain {
 public:
  explicit ObjectDrain(Drain& drain) : drain_(drain), writer_(drain.writer()) {}

  void define_member(sampling::Bytes message);
  void define_site(sampling::SiteKey site, StackId stack);
  void add_object(sampling::Bytes message);
  void add_reuse(sampling::Bytes message, const std::map<std::uint16_t, StackId>& first_accesses);
  void add_store(sampling::Bytes message);

  // Keeps the sites that still have sampled objects, and the stores that may yet be paired.
  void carry_over(recording::StackCarrier& carrier, const sampling::SampledObjects& sampled);

  std::uint64_t samples() const { return samples_; }

 private:
  struct Store {
    sampling::StoreMessage message{};
    StackId stack{};
  };
  struct Line {
    Store latest, by_another;  // The latest by another thread than that one's.
  };

  recording::Access row_of(const sampling::AccessHead& head, sampling::Bytes frames);

  Drain& drain_;
  recording::Writer& writer_;
  std::unordered_map<sampling::SiteKey, StackId> sites_, older_sites_;
  std::unordered_map<std::uint64_t, Line> lines_;
  std::uint64_t samples_ = 0;
};

}  // namespace jitsight::agent
