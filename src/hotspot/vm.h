// The facts about a running JVM that never change, read once so that handlers need not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hotspot/interpreter.h"
#include "hotspot/layout.h"

namespace jitsight::hotspot {

struct CodeHeap {
  AddressRange memory;
  Address segment_map;
  int log2_segment_size;
};

// The stubs that move a virtual thread's frames between the heap and the stack.
struct Continuations {
  AddressRange stubs;
  Offset thread_entry = 0;  // JavaThread::_cont_entry
};

struct Vm {
  // The JVM must have finished starting. Throws if it is not understood.
  static Vm read(const Memory& memory, const VmStructs& structs);

  // Takes note of a stub that JVMTI has named, if walks need to know it.
  void learn_stub(const Memory& memory, std::string_view name, AddressRange stub);

  Layout layout;
  AddressRange code;
  Address call_stub_return;
  Offset bcp_slot;              // In words from an interpreted frame's fp.
  std::uint8_t excluded_bytes;  // In compressed ints.
  Continuations continuations;
  std::vector<CodeHeap> code_heaps;
  Interpreter interpreter;
  int version;  // 8, 11, ...
};

}  // namespace jitsight::hotspot
