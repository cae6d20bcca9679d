#include "analysis/repair/blame.h"

#include <algorithm>
#include <array>

namespace jitsight::analysis {
namespace {

using profile::Trust;
using Index = CodeFlow::Index;

// Costs count bytecodes, between a candidate and the nearest that is known to be close by.
constexpr std::uint32_t cost_of_untypical = 40, cost_of_wrong_side = 4, most_cost_if_unsure = 30;

// A bytecode that has an instruction with its own record is less likely to have another without.
constexpr std::uint32_t cost_of_explained = 34;

// Compilers move code far, so nearness decides only among work that is all over a method.
std::uint32_t most_cost_of_rival(std::uint32_t best, Work work) {
  using enum Work;
  const bool is_common =
      works(work) & (works(load, store, type_check, write_barrier) | light_works);
  return 2 * best + (is_common ? 40 : 100);
}

// No intrinsic hides one of these, so a record without it is wrong even if nothing else fits.
bool is_unmistakable(Work work) {
  using enum Work;
  return works(work) & works(divide, float_divide, float_root, fence, atomic);
}

}  // namespace

Blamer::Blamer(const recording::Code& code, Operations& operations)
    : code_(code),
      flow_(code),
      inlining_(code, flow_.instructions(), operations),
      loops_(flow_, inlining_),
      explained_(inlining_.sites().size()) {
  for (Index index = 0; index < flow_.instructions().size(); ++index) {
    if (flow_[index].work == Work::plain || !flow_.ends_record(index)) continue;
    if (const auto site = inlining_.site_of(flow_.scope_of(index)))
      explained_[*site] |= works(flow_[index].work);
  }
}

Origin Blamer::reported(Index index) const {
  const std::uint32_t scope = flow_.scope_of(index);
  return {inlining_.copy_of(scope), inlining_.bci_of(scope), Trust::reported};
}

Fit Blamer::fit(std::uint32_t site, const Instruction& instruction, std::string_view callee) const {
  const Inlining::Site& at = inlining_.sites()[site];
  Operation operation = *at.operation;
  if (at.is_inlined_call) {
    operation.typical &= works(Work::lock);
    operation.possible &= works(Work::type_check);
  }
  if (instruction.work == Work::library && !stands_in_for(callee, operation)) return Fit::none;
  const Fit how = fit_of(operation, instruction, code_.header_bytes);
  // Most inlined virtual calls have only one target, and do not look at the receiver.
  const bool is_bound = at.is_inlined_call && operation.bytecode.opcode == Opcode::invokevirtual &&
                        operation.typical == 0;
  return is_bound ? std::min(how, Fit::possible) : how;
}

// Where there is no room an allocation branches to a call, and the record of a call is certain.
std::optional<std::uint32_t> Blamer::site_of_allocation(Index index) const {
  const auto test = flow_.starting_at(flow_[index].test_of_room);
  // Only the load of the buffer's top comes before the test, and it has no `bytes`.
  const bool is_before_test =
      flow_[index].bytes == 0 && flow_[index].writes != 0 && !flow_[index].is_slow;
  if (is_before_test || !test || *test == 0 || *test + 1 == flow_.instructions().size())
    return std::nullopt;
  const auto call = flow_.slow_path_of(*test + 1);
  return call ? inlining_.site_of(flow_.scope_of(*call)) : std::nullopt;
}

const BytecodeLoop* Blamer::loop_of(Index index) const {
  return loops_.source_of(index, [&](Index at, const BytecodeLoop& loop) {
    if (const auto anchor = flow_.anchor_of(at)) {
      const auto site = inlining_.site_of(flow_.scope_of(*anchor));
      if (site && !loop.has(*site)) return false;
    }
    if (flow_[at].work == Work::plain || flow_[at].is_unsure) return true;
    for (std::uint32_t site = loop.first; site <= loop.last; ++site) {
      if (fit(site, flow_[at], "") != Fit::none) return true;
    }
    return false;
  });
}

std::vector<Blamer::Landmark> Blamer::landmarks(Index index) const {
  std::vector<Landmark> found;
  const auto add = [&](std::optional<Index> near, bool comes_first) {
    const auto site = near ? inlining_.site_of(flow_.scope_of(*near)) : std::nullopt;
    if (site) found.push_back({*site, comes_first});
  };
  if (code_.is_coarse) {
    for (const bool is_before : {true, false}) {
      const std::vector<Index> path =
          is_before ? flow_.path_before(index) : flow_.path_after(index);
      const auto near =
          std::ranges::find_if(path, [&](Index at) { return flow_.anchor_of(at).has_value(); });
      if (near != path.end()) add(flow_.anchor_of(*near), is_before);
    }
    return found;
  }
  add(flow_.recorded_before(index), true);
  add(flow_.recorded_source(index), true);
  add(flow_.recorded_after(index), false);
  add(flow_.recorded_use(index), false);
  return found;
}

// Then it fits the record by chance: the record is that of a later step in the same calculation.
bool Blamer::feeds_unrecorded_work(Index index, std::uint32_t named) const {
  return std::ranges::any_of(flow_.uses_in_record(index), [&](Index use) {
    const Instruction& later = flow_[use];
    return later.work != Work::plain && !later.is_unsure && !flow_.ends_record(use) &&
           fit(named, later, "") == Fit::none;
  });
}

// Where the records on both sides name one method, and it calls nothing that fits as well.
std::optional<std::uint32_t> Blamer::site_between_neighbours(Index index,
                                                             const Instruction& instruction,
                                                             std::string_view callee) const {
  const auto before = flow_.recorded_before(index), after = flow_.recorded_after(index);
  if (!before || !after || reported(*before).copy != reported(*after).copy) return std::nullopt;
  const std::uint32_t copy = reported(*after).copy;
  const std::vector<std::uint32_t>& own = inlining_.copies()[copy].sites;
  std::optional<std::uint32_t> only;
  for (std::uint32_t site = own.empty() ? 1 : own.front(); !own.empty() && site <= own.back();
       ++site) {
    if (fit(site, instruction, callee) != Fit::typical) continue;
    if (only || inlining_.sites()[site].copy != copy) return std::nullopt;
    only = site;
  }
  return only;
}

// The best first, and then those that are nearly as good.
std::vector<Blamer::Candidate> Blamer::candidates(Index index, const Instruction& instruction,
                                                  std::string_view callee,
                                                  std::optional<std::uint32_t> ruled_out) const {
  const std::vector<Landmark> nearby = landmarks(index);
  const auto copy_of = [&](std::uint32_t site) { return inlining_.sites()[site].copy; };
  const BytecodeLoop* loop = loop_of(index);
  // The list of coarse code has many callees that were never reached.
  const BytecodeLoop* const outer = code_.is_coarse && !loop ? loops_.enclosing(index) : nullptr;
  for (std::uint32_t site = outer ? outer->first : 1; outer && site <= outer->last && !loop;
       ++site) {
    if (fit(site, instruction, callee) == Fit::typical) loop = outer;
  }
  std::vector<Candidate> found;
  std::uint32_t limit = UINT32_MAX;
  for (std::uint32_t site = 0; site < inlining_.sites().size(); ++site) {
    if (inlining_.sites()[site].operation->is_plain() || site == ruled_out) continue;
    if (loop && !loop->has(site)) continue;
    std::uint32_t cost = nearby.empty() ? 0 : UINT16_MAX;
    for (const auto [near, comes_first] : nearby) {
      const std::uint32_t distance = site > near ? site - near : near - site;
      const bool is_on_wrong_side = distance > 0 && (site > near) != comes_first;
      cost = std::min(cost, is_on_wrong_side ? 2 * distance + cost_of_wrong_side : distance);
    }
    const Fit how = cost <= limit ? fit(site, instruction, callee) : Fit::none;
    if (how == Fit::none) continue;
    if (how == Fit::possible) cost += cost_of_untypical;
    const bool is_explained = explained_[site] & works(instruction.work);
    found.push_back({site, cost, how, is_explained});
    limit = std::min(limit, most_cost_of_rival(cost, instruction.work));
  }
  std::erase_if(found, [&](Candidate candidate) {
    return candidate.cost + (candidate.is_explained ? cost_of_explained : 0) > limit;
  });
  std::ranges::stable_sort(found, {}, &Candidate::cost);
  if (found.empty()) return found;
  // Code moves up into callers, but hardly down from them.
  std::uint32_t around = inlining_.copies()[copy_of(found.front().site)].caller;
  for (const Landmark near : nearby) around = inlining_.common_caller(around, copy_of(near.site));
  std::erase_if(found, [&, best = found.front()](Candidate rival) {
    return rival.fit < best.fit ||
           (!nearby.empty() && inlining_.common_caller(around, copy_of(rival.site)) != around);
  });
  return found;
}

Origin Blamer::at_site(Index index, std::uint32_t site) const {
  const Inlining::Site& at = inlining_.sites()[site];
  const Origin said = reported(index);
  const bool agrees = said.copy == at.copy && said.bci == at.operation->bytecode.bci;
  return {at.copy, at.operation->bytecode.bci, agrees ? Trust::reported : Trust::repaired};
}

// Each place is a copy and a bci, and the first is the likeliest.
Origin Blamer::among(std::span<const std::pair<std::uint32_t, std::int32_t>> places) const {
  const auto& copies = inlining_.copies();
  const auto [first, first_bci] = places.front();
  Origin blame{first, first_bci, Trust::repaired};
  for (const auto& [copy, bci] : places) {
    if (copies[copy].chain == copies[first].chain) continue;
    blame.trust = Trust::doubtful;
    blame.copy = inlining_.common_caller(blame.copy, copy);
  }
  if (blame.trust != Trust::doubtful) return blame;
  if (blame.copy != first) blame.bci = inlining_.call_towards(blame.copy, first);
  for (const auto& [copy, bci] : places) {
    const MethodId method = copies[copy].method;
    if (std::ranges::count(blame.candidates, method) == 0) blame.candidates.push_back(method);
  }
  return blame;
}

// Two divisions in one method are told apart by the result that is used, or else by their order,
// which each copy of an unrolled loop keeps. If neither decides, the line is not known.
Origin Blamer::choose_among_like_bytecodes(Index index, Origin origin) const {
  const Instruction& instruction = flow_[index];
  std::vector<Bytecode> like;
  for (const std::uint32_t site : inlining_.copies()[origin.copy].sites) {
    if (fit(site, instruction, "") == Fit::typical)
      like.push_back(inlining_.sites()[site].operation->bytecode);
  }
  const auto is_one_line = [&] {
    return std::ranges::all_of(like, [&](Bytecode one) {
      return inlining_.line_of(origin.copy, one.bci) ==
             inlining_.line_of(origin.copy, like.front().bci);
    });
  };
  if (is_one_line()) return origin;
  const std::vector<Bytecode> all = like;
  if (const auto is_remainder = flow_.uses_remainder(index)) {
    std::erase_if(
        like, [&](Bytecode one) { return one.is_in(Opcode::irem, Opcode::lrem) != *is_remainder; });
  }
  if (!like.empty() && is_one_line()) return {origin.copy, like.front().bci, Trust::repaired};

  const auto [entry, is_new] = like_.try_emplace({origin.copy, instruction.work});
  std::vector<Index>& instructions = entry->second;
  for (Index other = 0; is_new && other < flow_.instructions().size(); ++other) {
    const auto found =
        flow_[other].work == instruction.work ? match_method(other, "") : std::nullopt;
    if (found && found->copy == origin.copy) instructions.push_back(other);
  }
  if (instructions.size() % all.size() != 0)
    return {origin.copy,
            recording::unknown_bci,
            Trust::doubtful,
            {inlining_.copies()[origin.copy].method}};
  const std::size_t rank = std::ranges::lower_bound(instructions, index) - instructions.begin();
  return {origin.copy, all[rank % all.size()].bci, Trust::repaired};
}

std::optional<Origin> Blamer::match(Index index, std::string_view callee) const {
  auto origin = match_method(index, callee);
  const bool is_sure = flow_.ends_record(index) || flow_[index].flow == Flow::call;
  if (!origin || origin->trust == Trust::doubtful || is_sure || !is_unmistakable(flow_[index].work))
    return origin;
  return choose_among_like_bytecodes(index, *origin);
}

std::optional<Origin> Blamer::match_method(Index index, std::string_view callee) const {
  if (code_.is_coarse) return match_coarse(index, callee);
  Instruction instruction = flow_[index];
  if (instruction.flow == Flow::call) instruction.work = work_of_callee(callee);
  if (instruction.work == Work::plain) return std::nullopt;
  const auto allocation =
      instruction.work == Work::allocate ? site_of_allocation(index) : std::nullopt;
  if (allocation) return at_site(index, *allocation);

  const auto named =
      flow_.has_foreign_record(index) ? std::nullopt : inlining_.site_of(flow_.scope_of(index));
  const bool is_own = flow_.ends_record(index);
  const bool names_long_step = named && is_long_step(inlining_.sites()[*named]);
  if (is_own && (works(instruction.work) & light_works)) return std::nullopt;
  if (names_long_step && instruction.is_unsure) return reported(index);
  Fit named_fit = named ? fit(*named, instruction, callee) : Fit::none;
  const bool is_chance = named_fit != Fit::none && feeds_unrecorded_work(index, *named);
  if (is_chance) named_fit = Fit::none;
  if (named_fit == Fit::typical ||
      (named_fit == Fit::possible &&
       (is_own || names_long_step || (instruction.is_unsure && instruction.displacement != 0)))) {
    return reported(index);
  }
  const auto check = flow_.check_of(index);
  const auto checked = check ? inlining_.site_of(flow_.scope_of(*check)) : std::nullopt;
  const Fit enough =
      checked && inlining_.sites()[*checked].is_inlined_call ? Fit::possible : Fit::typical;
  if (checked && fit(*checked, instruction, callee) >= enough) return at_site(index, *checked);

  // A bytecode hands its result to the next one.
  const auto use = is_chance ? std::nullopt : flow_.recorded_use(index);
  const std::uint32_t taker = use ? inlining_.site_of(flow_.scope_of(*use)).value_or(0) : 0;
  if (taker > 0 && instruction.work == Work::load &&
      fit(taker - 1, instruction, callee) == Fit::typical) {
    return at_site(index, taker - 1);
  }
  if (const auto site = site_between_neighbours(index, instruction, callee); site && !is_chance) {
    return at_site(index, *site);
  }
  const std::vector<Candidate> found =
      candidates(index, instruction, callee, is_chance ? named : std::nullopt);
  if (found.empty() && is_unmistakable(instruction.work)) {
    Origin blame = reported(index);
    blame.trust = Trust::doubtful;
    return blame;
  }
  if (found.empty() || (instruction.is_unsure && found.front().cost > most_cost_if_unsure)) {
    return std::nullopt;
  }
  if (names_long_step && found.front().fit != Fit::typical) return std::nullopt;
  std::vector<std::pair<std::uint32_t, std::int32_t>> places;
  for (const Candidate candidate : found) {
    const Inlining::Site& site = inlining_.sites()[candidate.site];
    // Where several methods fit, a record that names one of them decides.
    if (named && site.copy == reported(index).copy && (is_own || candidate.site == *named)) {
      return at_site(index, candidate.site);
    }
    places.emplace_back(site.copy, site.operation->bytecode.bci);
  }
  const Origin origin = among(places);
  if (origin.trust == Trust::doubtful && (works(instruction.work) & light_works))
    return std::nullopt;
  return origin;
}

// A division, a lock or the zeroing of an array is one step of the compiler and many instructions.
// If the one that gives it away has no record, then neither have those before it, nor its loop.
std::optional<Origin> Blamer::match_by_company(Index index) const {
  constexpr Index reach = 12;
  const std::uint32_t record = flow_[index].record;
  const auto loop = flow_.loop_around(index);
  const bool loop_is_one_step =
      loop && flow_[loop->first].record == record && flow_[loop->second].record == record;
  const auto unrecorded = [&](Index other) -> std::optional<Origin> {
    auto blame = flow_[other].record == record ? match(other) : std::nullopt;
    return blame && blame->trust != Trust::reported ? blame : std::nullopt;
  };
  if (flow_[index].flow == Flow::branch && index > 0 && flow_[index - 1].sets_flags) {
    if (auto blame = unrecorded(index - 1)) return blame;
  }
  if (loop_is_one_step) {
    for (Index other = loop->first; other <= loop->second; ++other) {
      if (auto blame = unrecorded(other)) return blame;
    }
  }
  for (const auto& related : {flow_.uses_in_record(index), flow_.sources_in_record(index)}) {
    for (const Index other : related) {
      if (auto blame = unrecorded(other)) return blame;
    }
  }
  const auto telling = [&](int step) -> std::optional<Index> {
    for (Index other = index + step; other < flow_.instructions().size(); other += step) {
      if (flow_[other].record != record || std::max(other, index) - std::min(other, index) > reach)
        break;
      if (flow_[other].work != Work::plain) return other;
    }
    return std::nullopt;
  };
  const auto before = telling(-1), after = telling(1);
  const auto later = after ? unrecorded(*after) : std::nullopt;
  // Tests and jumps give no value, and go with the slow instruction that they lead to.
  if (!later || (flow_[index].writes == 0 && flow_[*after].is_slow)) return later;
  const auto earlier = before ? unrecorded(*before) : std::nullopt;
  return earlier && earlier->copy == later->copy ? earlier : std::nullopt;
}

// For an instruction whose record belongs to other code.
Origin Blamer::match_by_neighbours(Index index) const {
  if (flow_.leads_to_return(index)) return {0, recording::unknown_bci, Trust::repaired};
  const auto place_of = [&](Index near) {
    return std::pair(reported(near).copy, reported(near).bci);
  };
  if (const auto check = flow_.check_of(index); check && flow_[index].writes == 0) {
    return among(std::array{place_of(*check)});
  }
  std::vector<std::pair<std::uint32_t, std::int32_t>> places;
  for (const auto near : {flow_.recorded_before(index), flow_.recorded_after(index)}) {
    if (near) places.push_back(place_of(*near));
  }
  const Origin said = reported(index);
  if (std::ranges::count(places, said.copy, &decltype(places)::value_type::first) > 0) return said;
  // Between two methods, it goes with the one that it shares a value with.
  for (const auto related : {flow_.recorded_use(index), flow_.recorded_source(index)}) {
    const auto is_same = [&](auto place) { return place.first == place_of(*related).first; };
    if (related && std::ranges::any_of(places, is_same))
      return among(std::array{place_of(*related)});
  }
  return places.empty() ? Origin{0, recording::unknown_bci, Trust::doubtful} : among(places);
}

// A value that two methods work out is worked out once, under the record of either. If that one is
// only called after a test that is still to come, it cannot have run yet.
std::optional<Origin> Blamer::match_before_guard(Index index) const {
  constexpr Index reach = 8;
  const Origin said = reported(index);
  const auto named = inlining_.site_of(flow_.scope_of(index));
  const auto end = Index(std::min<std::size_t>(index + reach, flow_.instructions().size() - 1));
  Index branch = index;
  while (branch < end && flow_[branch].flow == Flow::next) ++branch;
  if (!named || flow_[branch].flow != Flow::branch || !flow_.ends_record(branch))
    return std::nullopt;
  const auto guard = inlining_.site_of(flow_.scope_of(branch));
  const Origin test = reported(branch);
  if (!guard || *guard >= *named || test.copy == said.copy ||
      inlining_.common_caller(test.copy, said.copy) != test.copy ||
      !inlining_.sites()[*guard].operation->bytecode.is_in(Opcode::ifeq, Opcode::jump)) {
    return std::nullopt;
  }
  // Otherwise the test may be that of a loop's next round.
  const auto before = flow_.recorded_before(index);
  const auto earlier = before ? inlining_.site_of(flow_.scope_of(*before)) : std::nullopt;
  if (!earlier || *earlier > *guard || flow_[*before].flow == Flow::branch) return std::nullopt;
  return among(std::array{std::pair(test.copy, test.bci), std::pair(said.copy, said.bci)});
}

Origin Blamer::blame(Index index, std::string_view callee) const {
  if (flow_[index].offset < code_.prologue_bytes) return {0, recording::entry_bci, Trust::exact};
  if (code_.is_coarse) return blame_coarse(index, callee);
  const Origin said = reported(index);
  if (inlining_.copies().size() == 1 && flow_[index].work == Work::plain) return said;
  std::optional<Origin> blame = match(index, callee);
  if (!blame && !flow_.ends_record(index)) blame = match_by_company(index);
  if (!blame && flow_.has_foreign_record(index)) blame = match_by_neighbours(index);
  if (!blame) blame = match_before_guard(index);
  if (!blame) return said;
  // The record stands if it has the method and the line.
  const auto line_of = [&](const Origin& of) { return inlining_.line_of(of.copy, of.bci); };
  const bool agrees = blame->trust == Trust::repaired && blame->copy == said.copy &&
                      (blame->bci == recording::unknown_bci || line_of(*blame) == line_of(said));
  if (agrees) blame->trust = Trust::reported;
  if (agrees && blame->bci == recording::unknown_bci) blame->bci = said.bci;
  return *blame;
}

std::vector<profile::Frame> Blamer::frames_of(Index index, const Origin& blame,
                                              profile::Kind kind) const {
  std::vector<profile::Frame> frames = inlining_.frames_of(blame.copy, blame.bci, kind);
  if (blame.trust <= Trust::reported) return frames;
  if (code_.is_coarse) {
    // No record vouches for any of its inlined frames.
    for (profile::Frame& frame : std::span(frames).subspan(1))
      frame.trust = blame.trust == Trust::coarse ? Trust::coarse : Trust::repaired;
    frames.back().trust = blame.trust;
    return frames;
  }
  const std::uint32_t shared = inlining_.common_caller(blame.copy, reported(index).copy);
  const std::size_t first =
      blame.trust == Trust::doubtful ? frames.size() : inlining_.copies()[shared].depth + 1;
  for (profile::Frame& frame : std::span(frames).subspan(std::min(first, frames.size() - 1))) {
    frame.trust = blame.trust;
  }
  return frames;
}

}  // namespace jitsight::analysis
