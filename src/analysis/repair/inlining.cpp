#include "analysis/repair/inlining.h"

#include <algorithm>
#include <set>

namespace jitsight::analysis {
namespace {

// Above HotSpot's own limits: MaxInlineLevel, FreqInlineSize and DesiredMethodLimit.
constexpr std::uint32_t max_unrecorded_depth = 32;
constexpr std::size_t max_unrecorded_bytes = 400, max_sites = 50'000;

constexpr std::size_t short_method_bytes = 35;  // MaxInlineSize

// A method handle's target is inlined behind adapters, and no bytecode names it.
bool calls_a_handle(const recording::Reference& callee) {
  return callee.holder == "java/lang/invoke/MethodHandle" &&
         (callee.name.starts_with("invoke") || callee.name.starts_with("linkTo"));
}

}  // namespace

const std::vector<Operation>& Operations::of(MethodId method) {
  const auto [entry, is_new] = known_.try_emplace(method);
  if (is_new) entry->second = read_operations(profile_.methods[raw(method)].body);
  return entry->second;
}

Inlining::Inlining(const recording::Code& code, std::span<const Instruction> instructions,
                   Operations& operations)
    : code_(code), operations_(operations), copies_{{code.method}}, copy_of_scope_{0} {
  for (const recording::InlinedScope& scope : code.scopes) {
    const std::uint32_t copy =
        scope.caller == 0 ? 0
                          : add_copy({copy_of(scope.caller), bci_of(scope.caller)}, scope.method);
    copies_[copy].has_record = true;
    copy_of_scope_.push_back(copy);
  }
  for (const Instruction& call : instructions) {
    if (call.flow != Flow::call || call.is_trap || call.record == code.records.size()) continue;
    const recording::DebugRecord record = code.records[call.record];
    if (record.end == call.end())
      real_calls_.emplace_back(copy_of(record.scope), bci_of(record.scope));
  }
  std::ranges::sort(real_calls_);
  for (const MethodId method : code.mentioned) {
    mentioned_.emplace(operations.profile().methods[raw(method)].symbol.name, method);
  }
  find_strays();
  lay_out(0);
}

std::uint32_t Inlining::add_copy(Call call, MethodId method) {
  for (auto [at, end] = callees_.equal_range(call); at != end; ++at) {
    if (copies_[at->second].method == method) return at->second;
  }
  const Copy& caller = copies_[call.first];
  const auto chain = chains_.try_emplace({caller.chain, method}, chains_.size() + 1).first->second;
  copies_.push_back({method, call.first, caller.depth + 1, call.second, chain});
  return callees_.emplace(call, copies_.size() - 1)->second;
}

void Inlining::find_strays() {
  const auto& methods = operations_.profile().methods;
  const auto is_adapter = [&](MethodId method) {
    return methods[raw(method)].symbol.holder.starts_with("java/lang/invoke/");
  };
  if (std::ranges::none_of(code_.mentioned, is_adapter)) return;
  std::set<std::string_view> named;
  for (const MethodId method : code_.mentioned) {
    for (const recording::Reference& callee : methods[raw(method)].body.references) {
      named.insert(callee.name);
    }
  }
  for (const MethodId method : code_.mentioned) {
    if (!is_adapter(method) && !named.contains(methods[raw(method)].symbol.name) &&
        std::ranges::count(copies_, method, &Copy::method) == 0) {
      strays_.push_back(method);
    }
  }
}

void Inlining::lay_out(std::uint32_t copy) {
  for (const Operation& operation : operations_.of(copies_[copy].method)) {
    if (sites_.size() >= max_sites) return;
    copies_[copy].sites.push_back(sites_.size());
    sites_.push_back({&operation, copy, false});
    if (!operation.bytecode.is_in(Opcode::invokevirtual, Opcode::invokedynamic)) continue;
    const Call call{copy, operation.bytecode.bci};
    // The list of coarse code has the Java bodies of intrinsics too, which were not compiled.
    if (operation.reference && !(code_.is_coarse && operation.typical != 0))
      add_unrecorded(call, *operation.reference);
    const std::size_t site = sites_.size() - 1;
    for (auto at = callees_.lower_bound(call); at != callees_.end() && at->first == call; ++at) {
      sites_[site].is_inlined_call = true;
      lay_out(at->second);
    }
  }
}

// A method whose instructions all lack a record shows only among those that the code depends on.
void Inlining::add_unrecorded(Call call, const recording::Reference& callee) {
  if (callees_.contains(call) || std::ranges::binary_search(real_calls_, call) ||
      copies_[call.first].depth >= max_unrecorded_depth) {
    return;
  }
  std::vector<MethodId> found = calls_a_handle(callee) ? strays_ : std::vector<MethodId>();
  for (auto [at, end] = mentioned_.equal_range(callee.name); at != end; ++at) {
    const recording::Reference& symbol = operations_.profile().methods[raw(at->second)].symbol;
    if (symbol.descriptor != callee.descriptor) continue;
    if (symbol.holder == callee.holder && !is_on_chain(call.first, at->second)) {
      found = {at->second};
      break;
    }
    if (callee.name != "<init>") found.push_back(at->second);
  }
  for (const MethodId method : found) {
    const std::size_t size = operations_.profile().methods[raw(method)].body.bytecodes.size();
    if (size > max_unrecorded_bytes || is_on_chain(call.first, method)) continue;
    // A longer method that has records elsewhere would have some here, so this call was left out.
    const auto has_records = [&](const Copy& copy) {
      return copy.method == method && copy.has_record;
    };
    if (size <= short_method_bytes || std::ranges::none_of(copies_, has_records))
      add_copy(call, method);
  }
}

bool Inlining::is_on_chain(std::uint32_t copy, MethodId method) const {
  while (copy != 0 && copies_[copy].method != method) copy = copies_[copy].caller;
  return copies_[copy].method == method;
}

std::int32_t Inlining::bci_of(std::uint32_t scope) const {
  return scope == 0 ? recording::unknown_bci : code_.scopes[scope - 1].bci;
}

std::optional<std::uint32_t> Inlining::site_of(std::uint32_t scope) const {
  return scope == 0 ? std::nullopt : site_at(copy_of(scope), bci_of(scope));
}

std::optional<std::uint32_t> Inlining::site_at(std::uint32_t copy, std::int32_t bci) const {
  const std::vector<std::uint32_t>& own = copies_[copy].sites;
  const auto found = std::ranges::lower_bound(own, bci, {}, [&](std::uint32_t site) {
    return std::int32_t{sites_[site].operation->bytecode.bci};
  });
  return found == own.end() ? std::nullopt : std::optional(*found);
}

std::uint32_t Inlining::copy_at(std::span<const profile::Frame> frames) const {
  std::uint32_t copy = 0;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    const auto [first, end] = callees_.equal_range({copy, frames[i - 1].bci});
    const auto found = std::find_if(first, end, [&](const auto& callee) {
      return copies_[callee.second].method == frames[i].method;
    });
    if (found == end) break;
    copy = found->second;
  }
  return copy;
}

std::uint32_t Inlining::common_caller(std::uint32_t first, std::uint32_t second) const {
  while (first != second) {
    std::uint32_t& deeper = copies_[first].depth > copies_[second].depth ? first : second;
    deeper = copies_[deeper].caller;
  }
  return first;
}

std::int32_t Inlining::call_towards(std::uint32_t caller, std::uint32_t copy) const {
  while (copies_[copy].caller != caller) copy = copies_[copy].caller;
  return copies_[copy].call_bci;
}

std::uint16_t Inlining::line_of(std::uint32_t copy, std::int32_t bci) const {
  return profile::line_at(operations_.profile().methods[raw(copies_[copy].method)].lines, bci);
}

std::vector<profile::Frame> Inlining::frames_of(std::uint32_t copy, std::int32_t bci,
                                                profile::Kind kind) const {
  std::vector<profile::Frame> frames(copies_[copy].depth + 1);
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const Copy& at = copies_[copy];
    *frame = {at.method, bci, line_of(copy, bci), profile::Kind::inlined, profile::Trust::reported};
    bci = at.call_bci;
    copy = at.caller;
  }
  frames.front().kind = kind;
  frames.front().trust = profile::Trust::exact;
  return frames;
}

}  // namespace jitsight::analysis
