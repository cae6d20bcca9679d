#pragma once

#include <map>

#include "agent/signal/catalog.h"
#include "base/id_map.h"
#include "recording/writer.h"

namespace jitsight::agent {

// Ends stacks in the type that was allocated or waited for, and writes each such stack once.
class TypedStacks {
 public:
  TypedStacks(recording::PlaceKind kind, sampling::CatalogTables& tables, recording::Writer& writer)
      : kind_(kind), tables_(tables), writer_(writer) {}

  PlaceId place_of(std::string_view descriptor) {
    if (const auto found = places_.find(descriptor); found != places_.end()) return found->second;
    if (places_.size() > max_types) places_.clear();
    const PlaceId id = places_[std::string(descriptor)] = tables_.next_place();
    writer_.add(recording::Place{.id = id, .kind = kind_, .name = std::string(descriptor)});
    return id;
  }

  StackId extend(StackId stack, PlaceId type) {
    if (stacks_.size() > max_stacks) stacks_.clear();
    return stacks_.intern(pair_key(raw(stack), raw(type)),
                          [&] { return writer_.add_stack(stack, type); });
  }

  void reset() {
    places_.clear();
    stacks_.clear();
  }

 private:
  // Past these the tables start again. That writes some records twice, and loses nothing.
  static constexpr std::size_t max_types = 10'000, max_stacks = 45'000;

  recording::PlaceKind kind_;
  sampling::CatalogTables& tables_;
  recording::Writer& writer_;
  std::map<std::string, PlaceId, std::less<>> places_;
  IdMap<StackId> stacks_;
};

}  // namespace jitsight::agent
