// From the accesses of objects, numa, reuse and false-sharing to findings.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "analysis/findings/waste.h"

namespace jitsight::analysis {

// Weights by the time between two accesses. Each bucket ends at twice the time of the one before,
// and the last has no end. A trap takes too long for the first to be divided further.
struct Gaps {
  static constexpr std::size_t bucket_count = 18;
  static constexpr Nanos end_of(std::size_t bucket) { return Nanos(32'000LL << bucket); }
  static constexpr Nanos start_of(std::size_t bucket) {
    return bucket == 0 ? Nanos{} : end_of(bucket - 1);
  }

  void add(Nanos gap, std::uint64_t weight);
  std::size_t median_bucket() const;

  std::array<std::uint64_t, bucket_count> weights{};
};

// The accesses to one member whose two stacks are blamed on the same two lines.
struct ObjectFinding {
  MemberId member{};  // An index in Profile::members.

  // Of its heaviest path. For objects and numa, `first` is the allocation, and empty if unknown.
  std::optional<BlamedStack> first;
  BlamedStack second;
  std::uint64_t weight = 0, samples = 0;
  std::size_t paths = 0;

  SiteEvidence site{};  // objects and numa: `observed` if most of the weight is.

  // numa
  std::uint64_t match() const { return weight - mismatch; }
  std::uint64_t mismatch = 0;  // The weight of the accesses from another node than the page's.
  std::uint16_t page_node = 0;

  Gaps gaps{};  // reuse

  // false-sharing, where `first` stores to `first_member`.
  MemberId first_member{};
  ThreadId first_thread{}, second_thread{};
  recording::Relation relation{};
  std::uint8_t distance = 0;
  bool both_ways = false;  // Each of the two stores was seen to follow the other.
};

// An allocation site whose objects are made often and are costly to access.
struct Bloat {
  ObjectFinding accesses;  // All to its objects. `member` and `second` are the heaviest.
  std::uint64_t allocations = 0, bytes = 0;  // Estimates.
  double allocation_share = 0;               // Of all objects allocated.
  double score = 0;  // The geometric mean of that and of its share of the accesses.
};

struct ObjectReport {
  // Of numa on a machine with one node.
  bool has_nothing_to_find() const { return kind == profile::ObjectKind::numa && nodes == 1; }
  std::uint64_t match() const { return weight - mismatch; }

  profile::ObjectKind kind{};
  std::string_view metric{};  // "stall time (estimated)", "cache misses", ...
  std::uint64_t samples = 0;
  std::uint64_t weight = 0;  // A finding's share is its part of this.

  // The first `max_findings`. By mismatch for numa, and otherwise by weight.
  std::vector<ObjectFinding> findings{};
  std::size_t all_findings = 0;

  std::vector<Bloat> bloat{};  // objects, by score.

  // numa
  std::vector<ObjectFinding> sites{};  // One for each type and allocation line, by mismatch.
  std::uint64_t mismatch = 0;
  std::uint64_t nodes = 0;  // 0 if unknown.

  Gaps gaps{};  // reuse

  std::uint64_t truly_shared = 0;  // false-sharing: samples of fields that both threads write.
};

std::string_view name_of(SiteEvidence site);

// "Node.next", "int[]", "Node (header)"
std::string name_of(const profile::Member& member);

// Gives each of these events a sample for each access, so that it folds like any other.
void sample_object_accesses(profile::Profile& profile);

// One for each event of the profile, and empty for those of other kinds. May add warnings.
std::vector<std::optional<ObjectReport>> find_objects(profile::Profile& profile);

}  // namespace jitsight::analysis
