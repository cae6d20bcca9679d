// Decides which bytecode an instruction came from. docs/trust.md gives the rules.
#pragma once

#include "analysis/repair/flow.h"
#include "analysis/repair/inlining.h"
#include "analysis/repair/loops.h"

namespace jitsight::analysis {

struct Origin {
  std::uint32_t copy;
  std::int32_t bci;
  profile::Trust trust;
  std::vector<MethodId> candidates{};  // If doubtful.
};

class Blamer {
 public:
  Blamer(const recording::Code& code, Operations& operations);

  const CodeFlow& flow() const { return flow_; }
  const Inlining& inlining() const { return inlining_; }

  // What its record says.
  Origin reported(CodeFlow::Index index) const;

  // `callee` is the name of what a call leads to, if that is known.
  Origin blame(CodeFlow::Index index, std::string_view callee = "") const;

  // The physical frame first.
  std::vector<profile::Frame> frames_of(CodeFlow::Index index, const Origin& blame,
                                        profile::Kind kind) const;

 private:
  // The site of a neighbour with a record, and whether the instruction is expected after it.
  struct Landmark {
    std::uint32_t site;
    bool comes_first;
  };
  struct Candidate {
    std::uint32_t site, cost;
    Fit fit;
    bool is_explained;
  };

  Fit fit(std::uint32_t site, const Instruction& instruction, std::string_view callee) const;
  std::optional<std::uint32_t> site_of_allocation(CodeFlow::Index index) const;
  std::optional<std::uint32_t> site_between_neighbours(CodeFlow::Index index,
                                                       const Instruction& instruction,
                                                       std::string_view callee) const;
  const BytecodeLoop* loop_of(CodeFlow::Index index) const;
  std::vector<Landmark> landmarks(CodeFlow::Index index) const;
  bool feeds_unrecorded_work(CodeFlow::Index index, std::uint32_t named) const;
  std::vector<Candidate> candidates(CodeFlow::Index index, const Instruction& instruction,
                                    std::string_view callee,
                                    std::optional<std::uint32_t> ruled_out) const;

  // Empty if the instruction tells nothing.
  std::optional<Origin> match(CodeFlow::Index index, std::string_view callee = "") const;
  std::optional<Origin> match_method(CodeFlow::Index index, std::string_view callee) const;
  Origin choose_among_like_bytecodes(CodeFlow::Index index, Origin origin) const;
  std::optional<Origin> match_by_company(CodeFlow::Index index) const;
  std::optional<Origin> match_before_guard(CodeFlow::Index index) const;
  Origin match_by_neighbours(CodeFlow::Index index) const;

  // For code with records at safepoints only. These are in coarse_blame.cpp.
  std::optional<Origin> match_coarse(CodeFlow::Index index, std::string_view callee) const;
  const std::optional<Origin>& evidence_of(CodeFlow::Index index) const;
  std::optional<CodeFlow::Index> nearest_evidence(std::span<const CodeFlow::Index> path) const;
  Origin between(std::optional<CodeFlow::Index> before, std::optional<CodeFlow::Index> after) const;
  Origin blame_coarse(CodeFlow::Index index, std::string_view callee) const;

  Origin at_site(CodeFlow::Index index, std::uint32_t site) const;
  Origin among(std::span<const std::pair<std::uint32_t, std::int32_t>> places) const;

  const recording::Code& code_;
  const CodeFlow flow_;
  const Inlining inlining_;
  const Loops loops_;
  std::vector<Works> explained_;  // By site: the work of the instructions that end its records.
  mutable std::map<CodeFlow::Index, std::optional<Origin>> evidence_;
  mutable std::map<std::pair<std::uint32_t, Work>, std::vector<CodeFlow::Index>> like_;  // By copy.
};

}  // namespace jitsight::analysis
