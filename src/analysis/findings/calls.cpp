#include "analysis/findings/calls.h"

#include "analysis/repair/work.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

using recording::PlaceKind;

// In bytes of code: the epilogue with its poll, the moves of arguments, and the reloads afterwards.
constexpr std::uint64_t epilogue_bytes = 20, before_return_address = 24, after_return_address = 12;

class CallFinder {
 public:
  explicit CallFinder(const Subject& subject) : subject_(subject), program_(subject.program) {}

  std::vector<CallCost> find() {
    for (const Sampled& sampled : subject_.stacks)
      code_weights_[program_.leaf_of(sampled.stack).code] += sampled.weight;
    std::vector<const Sampled*> in_bodies;
    for (const Sampled& sampled : subject_.stacks) {
      if (!add_to_caller(sampled) && program_.leaf_of(sampled.stack).kind == PlaceKind::c2)
        in_bodies.push_back(&sampled);
    }
    for (const Sampled* sampled : in_bodies) add_if_at_call(*sampled);

    // In a library there is less that the user can do.
    constexpr double least_share_in_library = 0.03;
    std::vector<CallCost> costs;
    for (auto& [key, cost] : costs_) {
      if (subject_.stands_out(cost.tally) &&
          (cost.tally.where.own ||
           share(cost.tally.weight, subject_.whole) >= least_share_in_library))
        costs.push_back(std::move(cost));
    }
    return costs;
  }

 private:
  struct Call {
    CallCost* cost;
    StackId stack;  // Ends in the call.
  };

  bool is_at_entry_or_exit(const profile::Place& place) {
    const recording::Code& code = subject_.profile.codes[place.code - 1];
    const std::uint64_t pc = as_sampled(subject_.profile, place).offset;
    if (pc <= code.prologue_bytes) return true;
    // The exits of cold code add too little to be worth decoding it.
    if (500 * code_weights_[place.code] < subject_.whole) return false;
    const auto [known, is_new] = returns_.try_emplace(place.code);
    if (is_new) {
      for (const Instruction& instruction : read_instructions(code)) {
        if (instruction.is_return) known->second.push_back(instruction.offset);
      }
    }
    const auto next = std::ranges::lower_bound(known->second, pc);
    return next != known->second.end() && *next - pc <= epilogue_bytes;
  }

  // The JVM's own frames may lie above the stub for a miss.
  StackId last_in_generated_code(StackId stack) const {
    constexpr int most_frames = 32;
    for (int i = 0; i < most_frames && program_.leaf_of(stack).kind == PlaceKind::library &&
                    stack != StackId{};
         ++i)
      stack = program_.parent_of(stack);
    return stack;
  }

  // True if the sample is a part of its caller's cost.
  bool add_to_caller(const Sampled& sampled) {
    const StackId stack = last_in_generated_code(sampled.stack);
    const profile::Place &leaf = program_.leaf_of(stack),
                         &caller = program_.leaf_of(program_.parent_of(stack));
    if (caller.kind != PlaceKind::c2) return false;
    const profile::Method& callee = program_.method(FrameIndex(leaf.first_frame));
    const bool dispatches = !callee.receiver.empty() ||
                            (leaf.kind == PlaceKind::stub && (contains(callee.name, "ic_miss") ||
                                                              callee.name == "InlineCacheBuffer"));
    const bool checks_receiver = callee.name == "inline cache check";
    const bool is_callee = leaf.is_compiled() && leaf.code != 0 && stack == sampled.stack;
    if (!dispatches && !checks_receiver && !is_callee) return false;

    const FrameIndex at = innermost_frame(caller);
    CallCost& cost = costs_[pair_key(program_.method_number(at), program_.frame(at).bci)];
    calls_.try_emplace({caller.compile_id, as_sampled(subject_.profile, caller).offset},
                       Call{&cost, program_.parent_of(stack)});
    cost.checks_receiver |= checks_receiver;
    if (dispatches) cost.dispatch += sampled.weight;
    if (!callee.receiver.empty()) cost.receivers[callee.receiver] += sampled.weight;
    if (is_callee) {
      CallCost::Callee& entry = cost.callees[program_.method_number(FrameIndex(leaf.first_frame))];
      entry.weight += sampled.weight;
      if (sampled.weight > entry.heaviest) entry = {stack, entry.weight, sampled.weight};
      if (!is_at_entry_or_exit(leaf)) return false;
    }
    cost.tally.add(program_, sampled, at);
    return true;
  }

  void add_if_at_call(const Sampled& sampled) {
    const profile::Place& leaf = as_sampled(subject_.profile, program_.leaf_of(sampled.stack));
    const auto call = calls_.lower_bound(
        {leaf.compile_id, leaf.offset - std::min(leaf.offset, after_return_address)});
    if (call == calls_.end() ||
        call->first > std::pair(leaf.compile_id, leaf.offset + before_return_address))
      return;
    // Two JVMs give out the same compile ids.
    const profile::Place& caller = program_.leaf_of(call->second.stack);
    if (program_.method_number(FrameIndex(caller.first_frame)) !=
        program_.method_number(FrameIndex(leaf.first_frame)))
      return;
    Sampled at_call = sampled;
    at_call.stack = call->second.stack;
    call->second.cost->tally.add(program_, at_call, innermost_frame(caller));
  }

  const Subject& subject_;
  const Program& program_;
  std::map<std::uint64_t, CallCost> costs_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Call>
      calls_;  // By compile id and return address.
  std::unordered_map<std::uint32_t, std::vector<std::uint64_t>> returns_;
  std::unordered_map<std::uint32_t, std::uint64_t> code_weights_;
};

}  // namespace

const profile::Place& as_sampled(const profile::Profile& profile, const profile::Place& place) {
  return place.original ? profile.places[raw(*place.original)] : place;
}

std::vector<CallCost> find_call_costs(const Subject& subject) {
  return subject.has_cpu_time && !subject.profile.codes.empty() ? CallFinder(subject).find()
                                                                : std::vector<CallCost>();
}

}  // namespace jitsight::analysis
