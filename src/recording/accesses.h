// The records of the events that name objects: objects, numa, reuse and false-sharing.
#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "base/member.h"
#include "base/time.h"

namespace jitsight::recording {

// A part of any object of one class.
struct Member {
  MemberId id{};
  MemberKind kind{};
  std::string type;  // "java/util/HashMap$Node", or "[I". For a static field, its holder.
  std::string field{};
};

// How two stores by different threads lie in their cache line.
enum class Relation : std::uint8_t { unknown = 0, same_bytes = 1, same_object = 2, neighbours = 3 };

// The access at `second`, and what went before it at `first`: the object's allocation, or for reuse
// and false-sharing an earlier access.
struct Access {
  static constexpr std::uint8_t first_writes = 1, second_writes = 2;

  Nanos time{};
  ThreadId thread{};
  std::uint64_t weight = 1;
  StackId first{}, second{};  // `first` is 0 if it is unknown.
  MemberId member{};          // 0 if the object was not found.
  std::uint8_t writes = 0;

  SiteEvidence site{};                        // objects and numa
  std::uint16_t page_node = 0, cpu_node = 0;  // numa
  Nanos gap{};                                // reuse

  // false-sharing
  MemberId first_member{};
  ThreadId first_thread{};
  Relation relation{};
  std::uint8_t distance = 0;  // In bytes.
};

}  // namespace jitsight::recording
