// Tells where an object was allocated, from the sampled objects that are still alive.
//
// It keeps no addresses, only the JNI handles, through which the collector reports every move.
#pragma once

#include "agent/signal/cache.h"
#include "agent/signal/messages.h"
#include "agent/signal/random.h"
#include "hotspot/heap/objects.h"

namespace jitsight::sampling {

// A hash of an allocation's stack. 0 is none.
enum class SiteKey : std::uint64_t {};

inline SiteKey site_key_of(std::span<const FrameWord> frames) noexcept {
  std::uint64_t hash = 0;
  for (const FrameWord frame : frames) hash = std::rotl(scatter(hash + frame.bits()), 29);
  return SiteKey{hash | 1};
}

// A hash of a member and the compiled method that accesses it.
enum class UseKey : std::uint64_t {};

// A watchpoint on a sampled object, to learn whether a use touches the objects of its site at all.
struct Probe {
  UseKey use{};
  SiteKey site{};
  Address byte{}, code{};  // The field, and the header of the use's compiled method.
};

class SampledObjects {
 public:
  void add(Address handle, const hotspot::Object& object, SiteKey site) noexcept;
  void remove(Address handle) noexcept;

  template <typename Use>
  void for_each_site(Use use) const {
    for (const auto& set : entries_) {
      for (const Entry& entry : set) {
        if (entry.handle.load()) use(entry.site.load());
      }
    }
  }

  struct Origin {
    SiteKey site{};
    SiteEvidence evidence{};
    SiteKey rival_site{};  // If several sites are in question: any one, and one of its objects.
    Address rival{};
  };
  Origin origin_of(const Memory& memory, const hotspot::Objects& objects,
                   const hotspot::Object& object, UseKey use, Random& random) noexcept;

  // Notes a sample, and says whether the use has had many of the latest.
  bool is_frequent(UseKey use) noexcept;
  void note_probe(const Probe& probe, std::uint32_t ticks, bool was_hit) noexcept;

 private:
  static constexpr int log2_sets = 11, ways = 8;

  static constexpr Address being_changed{1};  // In place of a handle.

  struct Entry {
    std::atomic<Address> handle, klass;
    std::atomic<std::uint64_t> bytes;
    std::atomic<SiteKey> site;
  };
  struct Tally {
    SiteKey site;
    std::uint32_t hits, ticks;
  };

  static std::size_t set_of(Address handle) { return scatter(handle.value) >> (64 - log2_sets); }
  void set_tag(std::size_t set, int way, std::uint8_t tag) noexcept;
  template <typename Use>
  void for_each_like(const hotspot::Object& object, Use use) noexcept;
  bool is_untouched(UseKey use, SiteKey site, const Tally& best) noexcept;

  // A byte for each entry, from its class and size, so that a search reads little. 0: free.
  std::array<std::atomic<std::uint64_t>, 1 << log2_sets> tags_{};
  std::array<std::array<Entry, ways>, 1 << log2_sets> entries_{};

  Cache<Tally, 10> tallies_{};  // For each use and site, and for each use that of its busiest site.
  std::array<std::atomic<UseKey>, 16> latest_uses_{};
  std::atomic<std::uint32_t> uses_ = 0;
};

}  // namespace jitsight::sampling
