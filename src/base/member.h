// What an access touched. The enumerators are stored in recordings, so they never change.
#pragma once

#include <cstdint>

namespace jitsight {

enum class MemberId : std::uint32_t {};

enum class MemberKind : std::uint8_t {
  unknown = 0,  // No declared field is there, or the object itself was not found.
  field = 1,
  static_field = 2,
  element = 3,
  header = 4,
  length = 5,
};

// How an object's allocation site is known.
enum class SiteEvidence : std::uint8_t {
  unknown = 0,
  inferred = 1,  // From a sampled live object that is like it.
  observed = 2,  // The object itself was sampled.
};

}  // namespace jitsight
