// All that was inlined into one compiled method, with its bytecodes laid end to end.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "analysis/repair/work.h"
#include "profile/profile.h"

namespace jitsight::analysis {

// Reads each method's bytecodes once.
class Operations {
 public:
  explicit Operations(const profile::Profile& profile) : profile_(profile) {}

  const std::vector<Operation>& of(MethodId method);
  const profile::Profile& profile() const { return profile_; }

 private:
  const profile::Profile& profile_;
  std::unordered_map<MethodId, std::vector<Operation>> known_;
};

class Inlining {
 public:
  // One copy of a method. The first is the physical method, and is its own caller.
  struct Copy {
    MethodId method;
    std::uint32_t caller = 0, depth = 0;
    std::int32_t call_bci = 0;
    std::uint32_t chain = 0;  // Equal for copies that have the same methods as their callers.
    bool has_record = false;
    std::vector<std::uint32_t> sites{};  // One for each of its bytecodes.
  };

  // A bytecode of a copy. Those of an inlined callee follow the call.
  struct Site {
    const Operation* operation;
    std::uint32_t copy;
    bool is_inlined_call;
  };

  Inlining(const recording::Code& code, std::span<const Instruction> instructions,
           Operations& operations);

  const std::vector<Copy>& copies() const { return copies_; }
  const std::vector<Site>& sites() const { return sites_; }

  // A scope counts from 1, as in the recording. 0 stands for the physical method.
  std::uint32_t copy_of(std::uint32_t scope) const { return copy_of_scope_[scope]; }
  std::int32_t bci_of(std::uint32_t scope) const;
  std::optional<std::uint32_t> site_of(std::uint32_t scope) const;
  std::optional<std::uint32_t> site_at(std::uint32_t copy, std::int32_t bci) const;

  // The innermost of the frames that has a copy.
  std::uint32_t copy_at(std::span<const profile::Frame> frames) const;

  std::uint32_t common_caller(std::uint32_t first, std::uint32_t second) const;

  // The bytecode in `caller` that leads to `copy`, which must lie below it.
  std::int32_t call_towards(std::uint32_t caller, std::uint32_t copy) const;

  std::uint16_t line_of(std::uint32_t copy, std::int32_t bci) const;

  // The physical frame first. All are `reported`, but for that one.
  std::vector<profile::Frame> frames_of(std::uint32_t copy, std::int32_t bci, profile::Kind) const;

 private:
  using Call = std::pair<std::uint32_t, std::int32_t>;  // A copy, and a bci in it.

  std::uint32_t add_copy(Call call, MethodId method);
  void find_strays();
  void lay_out(std::uint32_t copy);
  void add_unrecorded(Call call, const recording::Reference& callee);
  bool is_on_chain(std::uint32_t copy, MethodId method) const;

  const recording::Code& code_;
  Operations& operations_;
  std::vector<Copy> copies_;
  std::vector<Site> sites_;
  std::vector<std::uint32_t> copy_of_scope_;
  std::multimap<Call, std::uint32_t> callees_;
  std::map<std::pair<std::uint32_t, MethodId>, std::uint32_t> chains_;
  std::vector<Call> real_calls_;                                   // In order.
  std::unordered_multimap<std::string_view, MethodId> mentioned_;  // By name.
  std::vector<MethodId> strays_;  // Mentioned, though no record and no bytecode names them.
};

// Whether it becomes a sequence of the compiler's own, which may hold all kinds of light work.
inline bool is_long_step(const Inlining::Site& site) {
  using enum Work;
  constexpr Works long_works = works(allocate, copy, compare_arrays, lock, type_check);
  return !site.is_inlined_call && (site.operation->typical & long_works) != 0;
}

}  // namespace jitsight::analysis
