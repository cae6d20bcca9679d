#include "agent/writer/method_states.h"

#include "agent/jvm/safe_memory.h"
#include "hotspot/code/method.h"

namespace jitsight::agent {
namespace {

constexpr std::size_t max_methods = 10'000;
// Fewer are the usual part of warming up.
constexpr std::uint32_t least_traps = 4;

}  // namespace

MethodStates::MethodStates(const hotspot::Vm& vm, const hotspot::VmStructs& structs,
                           recording::Writer& writer)
    : vm_(vm), states_(vm, structs), writer_(writer) {}

void MethodStates::note_method(const Memory& memory, MethodId id, Address method) {
  if (methods_.size() == max_methods || methods_.contains(id)) return;
  if (const auto view = hotspot::MethodView::read(memory, vm_, method))
    methods_.emplace(id, Noted{method, view->fingerprint, {id}});
}

void MethodStates::write_changes(bool ends_file) {
  if (!ends_file && now() < due_) return;
  due_ = now() + pause;
  with_safe_memory([&](const Memory& memory) {
    for (auto& [id, noted] : methods_) {
      hotspot::JitState read = states_.of(memory, noted.method);
      recording::MethodState state{id, read.refused_by_c1, read.refused_by_c2,
                                   read.refused_for_osr};
      if (read.traps >= least_traps) {
        state.trap_reason = std::move(read.trap_reason);
        state.traps = read.traps;
      }
      if (state == noted.written) continue;
      // Its class may have been unloaded.
      const auto view = hotspot::MethodView::read(memory, vm_, noted.method);
      if (view && view->fingerprint == noted.fingerprint)
        writer_.add(noted.written = std::move(state));
    }
  });
}

}  // namespace jitsight::agent
