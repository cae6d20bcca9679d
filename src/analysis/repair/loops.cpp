#include "analysis/repair/loops.h"

#include <algorithm>
#include <bit>

namespace jitsight::analysis {

using Index = CodeFlow::Index;

// Past these, matching would take long and decide little.
constexpr std::size_t most_loops = 256, most_instructions = 600, most_sites = 2000;

Loops::Loops(const CodeFlow& flow, const Inlining& inlining)
    : flow_(flow), enclosing_(flow.instructions().size()) {
  const auto& sites = inlining.sites();
  for (std::uint32_t last = 0; last < sites.size() && in_bytecodes_.size() <= most_loops; ++last) {
    const std::int32_t start = sites[last].operation->loop_start;
    if (start < 0) continue;
    const std::uint32_t first = inlining.site_at(sites[last].copy, start).value_or(last);
    if (last - first > most_sites) continue;
    // Each `continue` jumps back too.
    std::erase_if(in_bytecodes_, [&](const BytecodeLoop& loop) { return loop.first == first; });
    BytecodeLoop& loop = in_bytecodes_.emplace_back(BytecodeLoop{first, last});
    for (std::uint32_t site = first; site <= last; ++site) {
      if (!sites[site].is_inlined_call) loop.done |= sites[site].operation->typical;
    }
  }
  if (in_bytecodes_.size() > most_loops) in_bytecodes_.clear();

  // Slow paths lie after the return, and their jumps back close no loop.
  Index after_return = 0;
  std::vector<std::pair<Index, Index>> all;
  for (Index last = 0; last < flow.instructions().size(); ++last) {
    const Instruction& jump = flow[last];
    if (jump.is_return) after_return = last + 1;
    const bool is_jump = jump.flow == Flow::branch || jump.flow == Flow::jump;
    const auto first = is_jump ? flow.starting_at(jump.target) : std::nullopt;
    if (!first || *first > last || last - *first > most_instructions) continue;
    if (jump.flow == Flow::jump && *first < after_return) continue;
    all.emplace_back(*first, last);
    if (in_code_.empty() || in_code_.rbegin()->first < *first) in_code_[last] = {*first};
  }
  std::ranges::sort(all, {}, [](auto loop) { return loop.second - loop.first; });
  for (const auto& [first, last] : all) note_enclosing(first, last, inlining);
}

void Loops::note_enclosing(Index first, Index last, const Inlining& inlining) {
  std::uint32_t lowest = UINT32_MAX, highest = 0;
  for (Index index = first; index <= last; ++index) {
    const auto anchor = flow_.anchor_of(index);
    if (const auto site = anchor ? inlining.site_of(flow_.scope_of(*anchor)) : std::nullopt) {
      lowest = std::min(lowest, *site);
      highest = std::max(highest, *site);
    }
  }
  const BytecodeLoop* loop = lowest > highest ? nullptr : around(lowest, highest);
  for (Index index = first; index <= last; ++index) {
    if (!enclosing_[index]) enclosing_[index] = loop;
  }
}

const BytecodeLoop* Loops::enclosing(Index index) const { return enclosing_[index]; }

// An outer loop fits whatever its inner one does, so the inner one wins only if the outer has work
// that is missing here. Loads do not count, since the compiler moves them out of loops.
const BytecodeLoop* Loops::choose(Index first, Index last, const Fits& fits) const {
  Works done = works(Work::load, Work::type_check, Work::shift, Work::multiply);
  bool tells_anything = false;
  for (Index index = first; index <= last; ++index) {
    done |= works(flow_[index].work);
    tells_anything |= flow_[index].work != Work::plain && !flow_[index].is_unsure;
  }
  const BytecodeLoop *const outer = enclosing(first), *best = nullptr;
  int fewest = 64;
  for (const BytecodeLoop& loop : in_bytecodes_) {
    const int missing = std::popcount(loop.done & ~done);
    if (missing > fewest || !tells_anything) continue;
    if (outer && !outer->has(loop.first) && !loop.has(outer->first)) continue;
    Index index = first;
    while (index <= last && fits(index, loop)) ++index;
    if (index <= last) continue;
    best = missing < fewest ? &loop : nullptr;
    fewest = missing;
  }
  return best;
}

const BytecodeLoop* Loops::source_of(Index index, const Fits& fits) const {
  const auto found = in_code_.lower_bound(index);
  if (found == in_code_.end() || found->second.first > index) return nullptr;
  MachineLoop& loop = found->second;
  if (!loop.source) loop.source = choose(loop.first, found->first, fits);
  return *loop.source;
}

const BytecodeLoop* Loops::around(std::uint32_t one, std::uint32_t other) const {
  // They are in the order of their ends, so the inner come first.
  const auto found = std::ranges::find_if(
      in_bytecodes_, [&](const BytecodeLoop& loop) { return loop.has(one) && loop.has(other); });
  return found == in_bytecodes_.end() ? nullptr : &*found;
}

}  // namespace jitsight::analysis
