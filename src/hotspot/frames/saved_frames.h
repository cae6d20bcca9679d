// The frames that a running virtual thread still has in the heap. After a yield, the JVM brings
// them back a few at a time. HotSpot: share/runtime/continuationFreezeThaw.cpp.
#pragma once

#include "hotspot/frames/step.h"
#include "hotspot/heap/references.h"

namespace jitsight::hotspot {

// A jdk.internal.vm.StackChunk. Its frames are laid out as on a stack, but their links are
// relative.
struct StackChunk {
  bool operator==(const StackChunk&) const = default;

  std::optional<arch::Frame> sized(const Memory& memory, arch::Frame at,
                                   std::int32_t frame_words) const noexcept;
  std::optional<InterpretedFrame> interpreted(const Memory& memory, arch::Frame at) const noexcept;

  // Whether a step came from the last frame. Its real caller is the top one of the parent.
  bool ends_at(arch::Frame caller) const { return caller.sp == bottom; }

  Address object;  // 0 past the last chunk.
  Address bottom;
  std::optional<arch::Frame> top;
  Address parent;
};

struct SavedFrames {
  struct Owner {
    bool operator==(const Owner&) const = default;

    Address continuation;
    std::uint64_t collection_stamp;
  };

  // The continuation that runs on a carrier thread, as it is now. Empty during a pause, and where
  // the stack and the heap do not add up to one chain of calls.
  std::optional<Owner> owner(const Memory& memory, Address carrier) const noexcept;

  // What the field at `link` refers to. Empty unless that is null or one of the owner's chunks.
  std::optional<StackChunk> chunk(const Memory& memory, const Owner& owner,
                                  Address link) const noexcept;

  References references;
  Address in_pause{};
  Offset thread_object = 0, thread_continuation = 0;
  struct {
    Offset tail, parent, preempted;
  } continuation{};
  struct {
    Address klass;
    Offset parent, owner, size, sp, stack;
    Offset bottom, argument_words;  // The first updates of JDK 21 have only the second.
  } stack_chunk{};
};

}  // namespace jitsight::hotspot
