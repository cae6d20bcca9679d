// Blame in code that has debug info at calls, traps and polls only. The record that covers any
// other instruction says nothing about it. docs/trust.md gives the rules.
#include <algorithm>
#include <array>

#include "analysis/repair/blame.h"

namespace jitsight::analysis {

using profile::Trust;
using Index = CodeFlow::Index;

std::optional<Origin> Blamer::match_coarse(Index index, std::string_view callee) const {
  Instruction instruction = flow_[index];
  if (instruction.flow == Flow::call) instruction.work = work_of_callee(callee);
  if (instruction.work == Work::plain) return std::nullopt;
  const auto at = [&](std::uint32_t site) {
    return Origin{inlining_.sites()[site].copy, inlining_.sites()[site].operation->bytecode.bci,
                  Trust::repaired};
  };
  const auto allocation =
      instruction.work == Work::allocate ? site_of_allocation(index) : std::nullopt;
  if (allocation) return at(*allocation);

  // A check comes with the bytecode that needs it: just after what it tests, or just before a
  // division or an array access.
  const auto site_of = [&](std::optional<Index> anchor) {
    return anchor ? inlining_.site_of(flow_.scope_of(*anchor)) : std::nullopt;
  };
  if (const auto site = site_of(flow_.check_of(index));
      site && fit(*site, instruction, callee) == Fit::typical)
    return at(*site);
  if (instruction.is_indexed || instruction.work == Work::divide) {
    for (const Index before : flow_.path_before(index)) {
      const bool shares_register = before > 0 && flow_[before - 1].sets_flags &&
                                   (flow_[before - 1].reads & instruction.reads);
      const auto site = shares_register ? site_of(flow_.slow_path_of(before)) : std::nullopt;
      if (site && fit(*site, instruction, callee) == Fit::typical) return at(*site);
      if (flow_[before].work == instruction.work) break;
    }
  }

  std::vector<std::pair<std::uint32_t, std::int32_t>> places;
  for (const Candidate candidate : candidates(index, instruction, callee, std::nullopt)) {
    if (instruction.is_unsure && candidate.fit != Fit::typical) break;
    places.emplace_back(at(candidate.site).copy, at(candidate.site).bci);
  }
  if (!places.empty()) return among(places);
  if (instruction.is_unsure || !instruction.is_slow || flow_.ends_record(index))
    return std::nullopt;
  // It is from a method that is not on the list, such as a method handle's target.
  const std::vector<Landmark> nearby = landmarks(index);
  const BytecodeLoop* loop =
      nearby.empty() ? nullptr : loops_.around(nearby.front().site, nearby.back().site);
  return Origin{loop ? inlining_.sites()[loop->last].copy : 0, recording::unknown_bci,
                Trust::coarse};
}

// What the instruction tells by itself, if that is enough to go by.
const std::optional<Origin>& Blamer::evidence_of(Index index) const {
  if (const auto known = evidence_.find(index); known != evidence_.end()) return known->second;
  std::optional<Origin> found = flow_[index].is_unsure ? std::nullopt : match(index);
  if (const auto anchor = found ? std::nullopt : flow_.anchor_of(index)) found = reported(*anchor);
  return evidence_[index] = std::move(found);
}

std::optional<Index> Blamer::nearest_evidence(std::span<const Index> path) const {
  const auto found =
      std::ranges::find_if(path, [&](Index at) { return evidence_of(at).has_value(); });
  return found == path.end() ? std::nullopt : std::optional(*found);
}

// The innermost method that holds all the bytecodes from one instruction's to the other's.
Origin Blamer::between(std::optional<Index> before, std::optional<Index> after) const {
  constexpr Index most_in_one_bytecode = 8;
  if (!before || !after) return {0, recording::unknown_bci, Trust::coarse};
  const Origin &one = *evidence_of(*before), &other = *evidence_of(*after);
  const auto first = inlining_.site_at(one.copy, one.bci),
             last = inlining_.site_at(other.copy, other.bci);
  // Otherwise the two are from different rounds of a loop, and any of its body may lie between.
  const bool is_in_order =
      first && last &&
      ((*first == *last && is_long_step(inlining_.sites()[*first])) ||
       (*before < *after && (*first < *last || *after - *before <= most_in_one_bytecode)));
  if (!is_in_order && first && last) {
    if (const BytecodeLoop* loop = loops_.around(*first, *last)) {
      return {inlining_.sites()[loop->last].copy, recording::unknown_bci, Trust::coarse};
    }
  }
  const std::uint32_t copy = inlining_.common_caller(one.copy, other.copy);
  const bool is_one_line = one.copy == other.copy &&
                           inlining_.line_of(copy, one.bci) == inlining_.line_of(copy, other.bci);
  return {copy, is_one_line ? one.bci : recording::unknown_bci, Trust::coarse};
}

Origin Blamer::blame_coarse(Index index, std::string_view callee) const {
  if (flow_.ends_record(index) && flow_[index].flow == Flow::call)
    return {reported(index).copy, reported(index).bci, Trust::exact};
  const auto own = match(index, callee);
  if (own && !flow_[index].is_unsure) return *own;

  // Otherwise it goes with the innermost method that its neighbours on both sides share: first in
  // the flow of values, then in that of control.
  const auto before = nearest_evidence(flow_.path_before(index)),
             after = nearest_evidence(flow_.path_after(index));
  const auto source = nearest_evidence(flow_.sources_of(index)),
             use = nearest_evidence(flow_.uses_of(index));
  if (own && own->trust == Trust::repaired) {
    // The compiler makes shifts and masks for its own ends, so these need a neighbour that agrees.
    const auto agrees = [&](std::optional<Index> near) {
      return near && evidence_of(*near)->copy == own->copy;
    };
    if (agrees(source) || agrees(use) || agrees(before) || agrees(after)) return *own;
  }
  if (const auto check = flow_[index].writes == 0 ? flow_.check_of(index) : std::nullopt)
    return {reported(*check).copy, reported(*check).bci, Trust::coarse};
  std::vector<Origin> found{between(source, use), between(before, after)};
  for (const BytecodeLoop* loop : {loop_of(index), loops_.enclosing(index)}) {
    if (!loop) continue;
    found.push_back({inlining_.sites()[loop->last].copy, recording::unknown_bci, Trust::coarse});
  }
  if (!source || !use) found.erase(found.begin());
  return std::ranges::max(
      found, {}, [&](const Origin& origin) { return inlining_.copies()[origin.copy].depth; });
}

}  // namespace jitsight::analysis
