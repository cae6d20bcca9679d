// The threads, stacks, methods and classes that the events of a Flight Recorder file refer to.
#pragma once

#include <functional>
#include <map>

#include "export/interchange.h"
#include "export/jfr/types.h"

namespace jitsight::exports::jfr {

enum class State : std::uint8_t { runnable = 1, sleeping, blocked };

// Every id is that of the profile, plus one where it may be 0.
class Pools {
 public:
  // Takes in all that the profile's samples use.
  explicit Pools(const profile::Profile& profile);

  // An allocation's or a wait's stack ends in a type, which is a field of the event here.
  StackId trace_of(const profile::Sample& sample) const;
  std::uint32_t class_of(const profile::Sample& sample) const;

  // Passes on the pools in pieces: a type, a number of entries, and the entries.
  using Use = std::function<void(Type, std::size_t, std::string_view)>;
  void for_each_piece(const Use& use) const;

 private:
  struct Pool {
    Bytes entries;
    std::size_t count = 0;
  };

  template <typename... Fields>
  void add(Type type, const Fields&... fields) {
    Pool& pool = pools_[type];
    pool.entries.add(fields...);
    ++pool.count;
  }
  std::uint32_t symbol(const std::string& text);
  std::uint32_t add_class(const std::string& name);
  void add_method(MethodId id);
  void add_place(PlaceId id);
  void add_threads();

  const profile::Profile& profile_;
  std::map<Type, Pool> pools_;  // All but the stacks, which may be too large to hold.
  std::unordered_map<std::string, std::uint32_t> symbols_, classes_, packages_;
  std::vector<bool> sampled_stacks_, known_methods_;
  std::vector<std::string> frames_;   // For each place, innermost first.
  std::vector<std::uint32_t> types_;  // For each place that is a type, its class.
};

}  // namespace jitsight::exports::jfr
