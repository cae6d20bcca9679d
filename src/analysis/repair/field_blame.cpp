#include "analysis/repair/field_blame.h"

#include <algorithm>
#include <cstdlib>

namespace jitsight::analysis {

Origin blame_on_field(const Inlining& inlining, Origin said, FieldUse use) {
  if (use.name.empty()) return said;
  const std::vector<Inlining::Site>& sites = inlining.sites();
  const auto line_of = [&](std::uint32_t copy, std::int32_t bci) {
    return std::pair(inlining.copies()[copy].method, inlining.line_of(copy, bci));
  };
  std::vector<const Inlining::Site*> matches;
  const Inlining::Site* named = sites.data();
  for (const Inlining::Site& site : sites) {
    const Bytecode bytecode = site.operation->bytecode;
    if (site.copy == said.copy && bytecode.bci == said.bci) {
      if (bytecode.is_in(Opcode::invokevirtual, Opcode::invokedynamic) && !site.is_inlined_call)
        return said;
      named = &site;
    }
    const recording::Reference* field =
        bytecode.names_field() ? site.operation->reference : nullptr;
    if (!field || field->name != use.name) continue;
    if (line_of(site.copy, bytecode.bci) == line_of(said.copy, said.bci)) return said;
    const bool writes = bytecode.opcode == Opcode::putfield || bytecode.opcode == Opcode::putstatic;
    if (writes == use.writes) matches.push_back(&site);
  }
  if (matches.empty()) return said;

  const auto* nearest =
      std::ranges::min(matches, {}, [&](const auto* site) { return std::abs(site - named); });
  Origin blame{nearest->copy, nearest->operation->bytecode.bci, profile::Trust::repaired};
  for (const Inlining::Site* site : matches) {
    if (line_of(site->copy, site->operation->bytecode.bci) != line_of(blame.copy, blame.bci))
      blame.trust = profile::Trust::doubtful;
  }
  return blame;
}

}  // namespace jitsight::analysis
