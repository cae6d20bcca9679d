// One step from a frame in generated code to its caller. Each step is a pure function of registers
// and a Memory, so the same code runs in a signal handler, on a capture and in a test.
#pragma once

#include <optional>

#include "hotspot/code_cache.h"
#include "x86/dry_run.h"
#include "x86/registers.h"

namespace jitsight::hotspot {

struct InterpretedFrame {
  Address method;
  Address bcp;  // As last saved in the frame, or 0 if the frame is too new to have one.
  x86::Frame caller;
};

struct Recovered {
  x86::Frame caller;
  bool frame_was_whole = false;  // So `sized` is right whenever the code is at this pc.
  bool is_same_frame = false;    // The pc was in a stub that the method had called at its own end.
};

struct EntryFrame {
  x86::Frame native_caller;
  std::optional<x86::Frame> last_java_frame;  // Empty at the true end of the Java stack.
};

class Stepper {
 public:
  Stepper(const Memory& memory, const Vm& vm, AddressRange stack)
      : memory_(memory), vm_(vm), stack_(stack) {}

  // For a frame that is known to be whole.
  std::optional<x86::Frame> sized(x86::Frame at, std::int32_t frame_words) const noexcept;

  // For a frame in any state: half built, half removed, or with more pushed than its size says.
  std::optional<Recovered> recover(const Blob& blob, const x86::Registers& at) const noexcept;

  // `at.pc` is in no frameless range.
  std::optional<InterpretedFrame> interpreted(const x86::Registers& at) const noexcept;
  std::optional<x86::Frame> frameless(const FramelessRange& range,
                                      const x86::Registers& at) const noexcept;

  // The frame of the stub through which native code calls Java.
  std::optional<EntryFrame> entry(x86::Frame at) const noexcept;

  // The frame of Continuation.enterSpecial, by which the carrier runs the current virtual thread.
  std::optional<x86::Frame> carrier(Address thread, Address sp) const noexcept;

  // Whether some call can return to `pc`.
  bool can_return_to(Address pc) const noexcept;

 private:
  bool plausible(const std::optional<x86::Frame>& caller, Address sp) const noexcept;
  std::optional<Recovered> leave_method(const Blob& blob, const x86::Registers& at,
                                        int patience) const noexcept;
  std::optional<x86::Frame> leave_stub(const Blob& blob, const x86::Registers& at) const noexcept;
  std::optional<x86::Frame> leave_throwing_stub(const Blob& blob,
                                                const x86::Registers& at) const noexcept;
  std::optional<x86::Frame> by_frame_pointer(const Blob& blob, x86::Frame at) const noexcept;
  std::optional<x86::Frame> after_jump(const x86::DryRun& run, bool from_adapter,
                                       Address sp) const noexcept;

  const Memory& memory_;
  const Vm& vm_;
  AddressRange stack_;
};

}  // namespace jitsight::hotspot
