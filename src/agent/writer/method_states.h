// Writes which of the sampled methods the compilers have given up on, or keep trapping in. That
// changes while the JVM runs, so it is read again for each end of a file.
#pragma once

#include <unordered_map>

#include "hotspot/code/jit_state.h"
#include "recording/writer.h"

namespace jitsight::agent {

class MethodStates {
 public:
  // Throws if the JVM does not export what this needs.
  MethodStates(const hotspot::Vm& vm, const hotspot::VmStructs& structs, recording::Writer& writer);

  void note_method(const Memory& memory, MethodId id, Address method);
  void write_changes(bool ends_file);
  void begin_file() { methods_.clear(); }

 private:
  // For a file that gets no end.
  static constexpr Nanos pause = std::chrono::minutes(1);

  struct Noted {
    Address method;
    std::uint64_t fingerprint;
    recording::MethodState written;
  };

  const hotspot::Vm& vm_;
  const hotspot::JitStates states_;
  recording::Writer& writer_;
  std::unordered_map<MethodId, Noted> methods_;
  Nanos due_ = now() + pause;
};

}  // namespace jitsight::agent
