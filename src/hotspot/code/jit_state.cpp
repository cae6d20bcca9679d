#include "hotspot/code/jit_state.h"

#include <algorithm>

#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {

// JDK 21 moved the three bits from share/utilities/accessFlags.hpp to share/oops/methodFlags.hpp.
// That word is not always exported, and lies right before the id of the intrinsic.
JitStates::JitStates(const Vm& vm, const VmStructs& structs)
    : flags_(vm.version >= 21 ? structs.require_offset("Method::_intrinsic_id") - 4
                              : structs.require_offset("Method::_access_flags")),
      first_flag_(vm.version >= 21 ? 8 : 25) {
  const auto data = structs.offset_of("Method::_method_data");
  auto counts = structs.offset_of("MethodData::_compiler_counters._trap_hist._array[0]");
  if (!counts) counts = structs.offset_of("MethodData::_trap_hist._array[0]");
  if (!data || !counts) return;
  method_data_ = *data;
  trap_counts_ = *counts;

  // Every release has a count for each reason up to this one (share/runtime/deoptimization.hpp).
  constexpr int most_reasons = 32;
  auto names = structs.constants("Deoptimization::Reason_");
  for (int i = 0; i < most_reasons; ++i) {
    if (trap_reasons_.emplace_back(names[i]) == "unstable_if") return;
  }
  trap_reasons_.clear();
}

JitState JitStates::of(const Memory& memory, Address method) const {
  Reader reader(memory);
  const std::uint32_t flags = reader.read<std::uint32_t>(method + flags_) >> first_flag_;
  JitState state{.refused_by_c1 = (flags & 2) != 0,
                 .refused_by_c2 = (flags & 1) != 0,
                 .refused_for_osr = (flags & 4) != 0};
  const Address data = trap_reasons_.empty() ? Address{} : reader.address_at(method + method_data_);
  ByteStream counts(memory, data + trap_counts_);
  for (std::size_t i = 0; data && i < trap_reasons_.size(); ++i) {
    const std::uint8_t count = counts.byte();
    if (count <= state.traps || trap_reasons_[i].empty()) continue;
    state.traps = count;
    state.trap_reason = trap_reasons_[i];
  }
  return state;
}

// A heap commits memory as it fills, and gives none back. Of several, the smallest is for stubs.
CodeCacheUse code_cache_use(const Memory& memory, const Vm& vm) {
  const auto size_of = [](const CodeHeap& heap) { return heap.memory.end - heap.memory.begin; };
  const CodeHeap& smallest = *std::ranges::min_element(vm.code_heaps, {}, size_of);
  CodeCacheUse use;
  for (const CodeHeap& heap : vm.code_heaps) {
    if (vm.code_heaps.size() > 1 && &heap == &smallest) continue;
    const auto end = heap.committed_end ? memory.address_at(heap.committed_end) : std::nullopt;
    if (!end) return {};
    use.peak += *end - heap.memory.begin;
    use.limit += size_of(heap);
  }
  return use;
}

}  // namespace jitsight::hotspot
