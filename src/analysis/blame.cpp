#include "analysis/blame.h"

#include <algorithm>

namespace jitsight::analysis {
namespace {

using profile::Trust;
using Index = CodeFlow::Index;

// Costs count bytecodes, between a candidate and the nearest that is known to be close by.
constexpr std::uint32_t cost_of_untypical = 40, most_cost_if_unsure = 30;

std::uint32_t most_cost_of_rival(std::uint32_t best) { return 2 * best + 4; }

// No intrinsic hides one of these, so a record without it is wrong even if nothing else fits.
bool is_unmistakable(Work work) {
  using enum Work;
  return works(work) & works(divide, float_divide, float_root, fence, atomic);
}

}  // namespace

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
  return fit_of(operation, instruction, code_.header_bytes);
}

// An allocation and a lock each branch to a call into the JVM, and a call's record is certain.
std::optional<std::uint32_t> Blamer::site_by_slow_path(Index index, Work work) const {
  const auto site_behind = [&](Index branch, Work wanted) -> std::optional<std::uint32_t> {
    const auto call = flow_.slow_path_of(branch);
    const auto site = call ? inlining_.site_of(flow_.scope_of(*call)) : std::nullopt;
    if (!site) return site;
    const Operation& operation = *inlining_.sites()[*site].operation;
    return (operation.typical | operation.possible) & works(wanted) ? site : std::nullopt;
  };
  const auto count = Index(flow_.instructions().size());
  constexpr Index to_test_of_room = 4, longest_zeroing = 96;
  if (work != Work::allocate) return std::nullopt;
  for (Index at = std::min(index + to_test_of_room, count - 1);
       at > 0 && at + longest_zeroing > index; --at) {
    const Instruction& test = flow_[at - 1];
    if (at <= index && flow_[at].flow == Flow::call) break;
    const bool is_ahead = at > index + 1 && flow_[index].bytes != 0;
    if (test.work != Work::allocate || !test.sets_flags || is_ahead) continue;
    return site_behind(at, work);
  }
  return std::nullopt;
}

std::vector<std::uint32_t> Blamer::sites_nearby(Index index) const {
  std::vector<std::uint32_t> sites;
  for (const auto near : {flow_.recorded_after(index), flow_.recorded_before(index),
                          flow_.recorded_source(index), flow_.recorded_use(index)}) {
    const auto site = near ? inlining_.site_of(flow_.scope_of(*near)) : std::nullopt;
    if (site) sites.push_back(*site);
  }
  return sites;
}

// The best first, and then those that are nearly as good.
std::vector<Blamer::Candidate> Blamer::candidates(Index index, const Instruction& instruction,
                                                  std::string_view callee) const {
  const std::vector<std::uint32_t> nearby = sites_nearby(index);
  std::vector<Candidate> found;
  std::uint32_t limit = UINT32_MAX;
  for (std::uint32_t site = 0; site < inlining_.sites().size(); ++site) {
    if (inlining_.sites()[site].operation->is_plain()) continue;
    std::uint32_t cost = nearby.empty() ? 0 : UINT16_MAX;
    for (const std::uint32_t near : nearby)
      cost = std::min(cost, site > near ? site - near : near - site);
    const Fit how = cost <= limit ? fit(site, instruction, callee) : Fit::none;
    if (how == Fit::none) continue;
    found.push_back({site, cost + (how == Fit::possible ? cost_of_untypical : 0)});
    limit = std::min(limit, most_cost_of_rival(found.back().cost));
  }
  std::erase_if(found, [&](Candidate candidate) { return candidate.cost > limit; });
  std::ranges::stable_sort(found, {}, &Candidate::cost);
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

std::optional<Origin> Blamer::match(Index index, std::string_view callee) const {
  Instruction instruction = flow_[index];
  if (instruction.flow == Flow::call) instruction.work = work_of_callee(callee);
  if (instruction.work == Work::plain) return std::nullopt;
  if (const auto site = site_by_slow_path(index, instruction.work)) return at_site(index, *site);

  const auto named =
      flow_.has_foreign_record(index) ? std::nullopt : inlining_.site_of(flow_.scope_of(index));
  const Fit named_fit = named ? fit(*named, instruction, callee) : Fit::none;
  const bool is_own = flow_.ends_record(index);
  if (named_fit == Fit::typical ||
      (named_fit == Fit::possible && (is_own || instruction.is_unsure))) {
    return reported(index);
  }
  const std::vector<Candidate> found = candidates(index, instruction, callee);
  if (found.empty() && is_unmistakable(instruction.work)) {
    Origin blame = reported(index);
    blame.trust = Trust::doubtful;
    return blame;
  }
  if (found.empty() || (instruction.is_unsure && found.front().cost > most_cost_if_unsure)) {
    return std::nullopt;
  }
  std::vector<std::pair<std::uint32_t, std::int32_t>> places;
  for (const Candidate candidate : found) {
    const Inlining::Site& site = inlining_.sites()[candidate.site];
    // Where several methods fit, a record that names one of them decides.
    if (named && site.copy == reported(index).copy && (is_own || candidate.site == *named)) {
      return at_site(index, candidate.site);
    }
    places.emplace_back(site.copy, site.operation->bytecode.bci);
  }
  return among(places);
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
  if (loop_is_one_step) {
    for (Index other = loop->first; other <= loop->second; ++other) {
      if (auto blame = unrecorded(other)) return blame;
    }
  }
  std::uint32_t given = flow_[index].writes;
  const auto end = Index(std::min<std::size_t>(index + reach, flow_.instructions().size()));
  for (Index other = index + 1; other < end && flow_[other - 1].may_go_on(); ++other) {
    if (given != 0 && (flow_[other].reads & given) == 0) continue;
    if (flow_[other].work != Work::plain) return unrecorded(other);
    if (given != 0) given |= flow_[other].writes;
  }
  return std::nullopt;
}

// For an instruction whose record belongs to other code.
Origin Blamer::match_by_neighbours(Index index) const {
  if (flow_.leads_to_return(index)) return {0, recording::unknown_bci, Trust::repaired};
  std::vector<std::pair<std::uint32_t, std::int32_t>> places;
  for (const auto near : {flow_.recorded_before(index), flow_.recorded_after(index)}) {
    if (near) places.emplace_back(reported(*near).copy, reported(*near).bci);
  }
  return places.empty() ? Origin{0, recording::unknown_bci, Trust::doubtful} : among(places);
}

Origin Blamer::blame(Index index, std::string_view callee) const {
  if (flow_[index].offset < code_.prologue_bytes) return {0, recording::entry_bci, Trust::exact};
  const Origin said = reported(index);
  if (inlining_.copies().size() == 1 && flow_[index].work == Work::plain) return said;
  std::optional<Origin> blame = match(index, callee);
  if (!blame && !flow_.ends_record(index)) blame = match_by_company(index);
  if (!blame && flow_.has_foreign_record(index)) blame = match_by_neighbours(index);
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
  const std::uint32_t shared = inlining_.common_caller(blame.copy, reported(index).copy);
  const std::size_t first =
      blame.trust == Trust::doubtful ? frames.size() : inlining_.copies()[shared].depth + 1;
  for (profile::Frame& frame : std::span(frames).subspan(std::min(first, frames.size() - 1))) {
    frame.trust = blame.trust;
  }
  return frames;
}

}  // namespace jitsight::analysis
