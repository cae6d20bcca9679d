// What the handlers of objects, numa, reuse and false-sharing share, and what they send.
#pragma once

#include "agent/events/access/sampled_objects.h"
#include "agent/events/access/watches.h"

namespace jitsight::sampling {

constexpr std::uint64_t cache_line_bytes = 64;

struct ObjectTables {
  struct KnownMember {
    std::uint64_t fingerprint, id;  // Another class may take the place of an unloaded one.
  };

  const hotspot::Objects objects;
  const bool has_watchpoints;
  const std::uint64_t surely_sampled_bytes;  // No allocation of this size escapes the sampler.

  SampledObjects sampled{};
  Cache<KnownMember, 12> members{};
  std::atomic<std::uint32_t> member_ids = 0;

  // For each WatchSet, the cache line and the time of its thread's latest sampled store.
  std::array<std::atomic<std::uint64_t>, WasteState::set_count> stores{};
  std::atomic<int> node_error = 0;  // The errno with which the kernel keeps a page's node secret.
};

// Followed by the name of the class, and then that of the field.
struct MemberMessage {
  MemberId id;
  MemberKind kind;
  std::uint16_t type_length;
};

// Each of the others is followed by the FrameWords of its access.
struct AccessHead {
  Nanos time;
  ThreadId thread;
  MemberId member;
};

struct ObjectMessage {
  AccessHead head;
  SiteKey site;
  SiteEvidence evidence;
  EventSet events;
  std::uint16_t page_node, cpu_node;
  bool writes;
};

// The first access is that of the watch's FirstAccessMessage.
struct ReuseMessage {
  AccessHead head;
  Nanos gap;
  std::uint32_t weight;
  std::uint16_t watch;
  bool first_writes, second_writes;
};

struct StoreMessage {
  AccessHead head;
  AddressRange bytes;
  Address object;  // 0 if it was not found.
  std::uint64_t collection_stamp;
};

}  // namespace jitsight::sampling
