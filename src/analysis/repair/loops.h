// Which loop of the bytecodes an innermost loop of machine code was compiled from.
#pragma once

#include <functional>
#include <map>

#include "analysis/repair/flow.h"
#include "analysis/repair/inlining.h"

namespace jitsight::analysis {

// From one site to another, with all that was inlined between them.
struct BytecodeLoop {
  bool has(std::uint32_t site) const { return first <= site && site <= last; }

  std::uint32_t first, last;
  Works done = 0;
};

class Loops {
 public:
  // Whether an instruction can have come from the loop.
  using Fits = std::function<bool(CodeFlow::Index, const BytecodeLoop&)>;

  Loops(const CodeFlow& flow, const Inlining& inlining);

  // The loop of the bytecodes that holds the traps and polls of the nearest machine loop around it
  // that has any. Null if there is none.
  const BytecodeLoop* enclosing(CodeFlow::Index index) const;

  // Null if it is in no innermost loop, or if several fit as well.
  const BytecodeLoop* source_of(CodeFlow::Index index, const Fits& fits) const;

  // The innermost that holds both sites, or null.
  const BytecodeLoop* around(std::uint32_t one, std::uint32_t other) const;

 private:
  struct MachineLoop {
    CodeFlow::Index first;
    std::optional<const BytecodeLoop*> source{};
  };

  void note_enclosing(CodeFlow::Index first, CodeFlow::Index last, const Inlining& inlining);
  const BytecodeLoop* choose(CodeFlow::Index first, CodeFlow::Index last, const Fits& fits) const;

  const CodeFlow& flow_;
  std::vector<BytecodeLoop> in_bytecodes_;
  std::vector<const BytecodeLoop*> enclosing_;              // By instruction.
  mutable std::map<CodeFlow::Index, MachineLoop> in_code_;  // By their last instruction.
};

}  // namespace jitsight::analysis
