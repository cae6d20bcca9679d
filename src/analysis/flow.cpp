#include "analysis/flow.h"

#include <algorithm>

namespace jitsight::analysis {
namespace {

// How many instructions a search follows. Further away they say little about each other.
constexpr int reach = 48;

bool is_slow(const Instruction& instruction) {
  using enum Work;
  return instruction.is_lasting ||
         (works(instruction.work) & works(divide, float_divide, float_root, fence, atomic));
}

bool closes_loop(const Instruction& instruction) {
  return instruction.target >= 0 && std::uint32_t(instruction.target) <= instruction.offset;
}

}  // namespace

CodeFlow::CodeFlow(const recording::Code& code)
    : code_(code), instructions_(read_instructions(code)), entries_(instructions_.size()) {
  for (const Instruction& jump : instructions_) {
    if (jump.target < 0) continue;
    // A jump back from a slow path closes no loop.
    const bool is_loop = closes_loop(jump) && jump.flow == Flow::branch;
    if (const auto target = starting_at(jump.target)) entries_[*target] |= is_loop ? from_after : from_before;
  }
}

std::optional<CodeFlow::Index> CodeFlow::starting_at(std::int64_t offset) const {
  const auto found = std::ranges::lower_bound(instructions_, offset, {}, [](const Instruction& i) {
    return std::int64_t{i.offset};
  });
  if (found == instructions_.end() || found->offset != offset) return std::nullopt;
  return found - instructions_.begin();
}

// An interrupt waits for the oldest instruction to finish, and reports the one after it.
CodeFlow::Index CodeFlow::culprit_before(Index next) const {
  if (next == 0 || instructions_[next].is_lasting) return next;
  const Instruction& last = instructions_[next - 1];
  if (is_slow(last)) return next - 1;
  if (!last.may_go_on() || last.is_padding || (entries_[next] & from_after)) return next;
  const bool is_fused = last.flow == Flow::branch && next >= 2 && instructions_[next - 2].sets_flags;
  return is_fused && instructions_[next - 2].work != Work::plain ? next - 2 : next - 1;
}

std::uint32_t CodeFlow::scope_of(Index index) const {
  const std::uint32_t record = instructions_[index].record;
  return record < code_.records.size() ? code_.records[record].scope : 0;
}

bool CodeFlow::ends_record(Index index) const {
  return scope_of(index) != 0 && code_.records[instructions_[index].record].end == instructions_[index].end();
}

bool CodeFlow::has_foreign_record(Index index) const {
  if (scope_of(index) == 0) return true;
  const Index first = index;
  for (; !ends_record(index); ++index) {
    const Instruction& at = instructions_[index];
    if (index + 1 == instructions_.size() || at.flow == Flow::end || at.is_trap) return true;
    if (at.flow != Flow::jump) continue;
    // One step of the compiler may be several instructions, with jumps among them.
    const auto target = starting_at(at.target);
    if (!target || *target <= first || instructions_[*target - 1].record != at.record) return true;
  }
  return false;
}

std::optional<CodeFlow::Index> CodeFlow::step_on(Index index) const {
  const Instruction& at = instructions_[index];
  if (at.flow == Flow::jump) return starting_at(at.target);
  if (at.flow == Flow::end || at.is_trap || index + 1 == instructions_.size()) return std::nullopt;
  return index + 1;
}

std::optional<CodeFlow::Index> CodeFlow::step_back(Index index) const {
  if (index == 0) return std::nullopt;
  const Instruction& before = instructions_[index - 1];
  if (before.may_go_on() && !before.is_trap) return index - 1;
  const std::int32_t offset = std::int32_t(instructions_[index].offset);
  const auto jump = std::ranges::find(instructions_, offset, &Instruction::target);
  return jump == instructions_.end() ? std::nullopt : std::optional(jump - instructions_.begin());
}

std::optional<CodeFlow::Index> CodeFlow::recorded_before(Index index) const {
  std::optional<Index> at = step_back(index);
  for (int left = reach; at && left > 0; --left, at = step_back(*at)) {
    if (ends_record(*at)) return at;
  }
  return std::nullopt;
}

std::optional<CodeFlow::Index> CodeFlow::recorded_after(Index index) const {
  std::optional<Index> at = index;
  for (int left = 4 * reach; at && left > 0; --left, at = step_on(*at)) {
    if (ends_record(*at)) return at;
  }
  return std::nullopt;
}

std::optional<CodeFlow::Index> CodeFlow::recorded_source(Index index) const {
  std::uint32_t wanted = instructions_[index].reads;
  std::optional<Index> at = step_back(index);
  for (int left = reach; at && wanted != 0 && left > 0; --left, at = step_back(*at)) {
    const Instruction& source = instructions_[*at];
    if (source.flow == Flow::call) break;
    if ((source.writes & wanted) == 0) continue;
    if (ends_record(*at)) return at;
    wanted = (wanted & ~source.writes) | source.reads;
  }
  return std::nullopt;
}

std::optional<CodeFlow::Index> CodeFlow::recorded_use(Index index) const {
  std::uint32_t given = instructions_[index].writes;
  std::optional<Index> at = step_on(index);
  for (int left = reach; at && given != 0 && left > 0; --left, at = step_on(*at)) {
    const Instruction& use = instructions_[*at];
    if (use.flow == Flow::call) break;
    if ((use.reads & given) != 0 && ends_record(*at)) return at;
    given = use.reads & given ? given | use.writes : given & ~use.writes;
  }
  return std::nullopt;
}

bool CodeFlow::leads_to_return(Index index) const {
  constexpr int longest_epilogue = 8;
  std::optional<Index> at = index;
  for (int left = longest_epilogue; at && left > 0; --left, at = step_on(*at)) {
    if (instructions_[*at].flow == Flow::end) return instructions_[*at].is_return;
    if (ends_record(*at)) break;
  }
  return false;
}

std::optional<CodeFlow::Index> CodeFlow::slow_path_of(Index branch) const {
  if (instructions_[branch].flow != Flow::branch) return std::nullopt;
  std::optional<Index> at = starting_at(instructions_[branch].target);
  for (int left = reach; at && left > 0; --left, at = step_on(*at)) {
    const Instruction& step = instructions_[*at];
    if (step.flow == Flow::call) return !step.is_trap && ends_record(*at) ? at : std::nullopt;
    if (step.flow == Flow::branch) break;
  }
  return std::nullopt;
}

std::optional<std::pair<CodeFlow::Index, CodeFlow::Index>> CodeFlow::loop_around(Index index) const {
  const auto end = Index(std::min<std::size_t>(instructions_.size(), index + reach));
  for (Index last = index; last < end; ++last) {
    const Instruction& jump = instructions_[last];
    if (!closes_loop(jump) || std::uint32_t(jump.target) > instructions_[index].offset) continue;
    const auto first = starting_at(jump.target);
    if (first && last - *first < reach) return std::pair(*first, last);
  }
  return std::nullopt;
}

}  // namespace jitsight::analysis
