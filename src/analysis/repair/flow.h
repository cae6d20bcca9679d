// The instructions of one compiled method, and how control and values pass between them.
#pragma once

#include <optional>

#include "analysis/repair/work.h"

namespace jitsight::analysis {

class CodeFlow {
 public:
  using Index = std::uint32_t;

  explicit CodeFlow(const recording::Code& code);

  const std::vector<Instruction>& instructions() const { return instructions_; }
  const Instruction& operator[](Index index) const { return instructions_[index]; }

  std::optional<Index> starting_at(std::int64_t offset) const;

  // The instruction that a timer's sample at `next` waited for.
  Index culprit_before(Index next) const;

  // The scope of the record that covers it, or 0.
  std::uint32_t scope_of(Index index) const;

  // A compiler ends a record after an instruction that it has a bytecode for. The others that the
  // record covers have the same bytecode, or none.
  bool ends_record(Index index) const;

  // Whether its record ends in code that does not simply follow it, or is a catch-all.
  bool has_foreign_record(Index index) const;

  // The nearest that end a record, on the way there and on the way on.
  std::optional<Index> recorded_before(Index index) const;
  std::optional<Index> recorded_after(Index index) const;

  // The nearest that end a record, among those that it takes a value from or gives one to.
  std::optional<Index> recorded_source(Index index) const;
  std::optional<Index> recorded_use(Index index) const;

  // Those under the same record that its result goes into, or that its inputs come from. Nearest
  // first.
  std::vector<Index> uses_in_record(Index index) const;
  std::vector<Index> sources_in_record(Index index) const;

  // The instructions that run before it and after it, nearest first, as far as they are near.
  std::vector<Index> path_before(Index index) const;
  std::vector<Index> path_after(Index index) const;

  // Of those, the ones that its inputs come from, and that its result goes into.
  std::vector<Index> sources_of(Index index) const;
  std::vector<Index> uses_of(Index index) const;

  // For an integer division of which only one result is used, whether that is the remainder.
  std::optional<bool> uses_remainder(Index index) const;

  bool leads_to_return(Index index) const;

  // The call, with a record of its own, that a branch goes straight to.
  std::optional<Index> slow_path_of(Index branch) const;

  // The instruction whose record tells where this one is: itself, or the call that it branches to.
  std::optional<Index> anchor_of(Index index) const {
    return ends_record(index) ? std::optional(index) : slow_path_of(index);
  }

  // As `slow_path_of`, for the branch that tests what an instruction has just worked out.
  std::optional<Index> check_of(Index index) const;

  // The first and the last instruction of the innermost short loop around it.
  std::optional<std::pair<Index, Index>> loop_around(Index index) const;

 private:
  void find_catch_alls();

  // Branches count as not taken, unless they close a loop.
  std::optional<Index> step_on(Index index) const;
  std::optional<Index> step_back(Index index) const;

  const recording::Code& code_;
  std::vector<Instruction> instructions_;
  std::vector<bool> is_loop_head_;  // By instruction.
  std::vector<bool> is_catch_all_;  // By scope.
};

}  // namespace jitsight::analysis
