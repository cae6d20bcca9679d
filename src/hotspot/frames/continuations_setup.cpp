// Little about virtual threads is exported, but their classes describe themselves.
#include "hotspot/frames/saved_frames.h"
#include "hotspot/layout/boot_classes.h"

namespace jitsight::hotspot {
namespace {

SavedFrames read_saved_frames(const Memory& memory, const VmStructs& structs, const Vm& vm,
                              Address continuation) {
  BootClasses classes(memory, structs, vm);
  Statics& statics = classes.statics;
  const Objects objects = Objects::read(memory, structs, vm);
  const auto field = [&](Address klass, std::string_view name) {
    return classes.field(objects, klass, name);
  };

  SavedFrames saved{References::read(memory, structs, objects)};
  saved.in_pause = pause_flag(statics, structs);
  saved.thread_object = statics.offset("JavaThread::_threadObj");
  saved.thread_continuation = field(classes.named("java/lang/Thread"), "cont");
  saved.continuation = {field(continuation, "tail"), field(continuation, "parent"),
                        field(continuation, "preempted")};

  const Address chunk = classes.named("jdk/internal/vm/StackChunk");
  const Offset bottom = classes.optional_field(objects, chunk, "bottom");
  saved.stack_chunk = {
      .klass = chunk,
      .parent = field(chunk, "parent"),
      .owner = field(chunk, "cont"),
      .size = field(chunk, "size"),
      .sp = field(chunk, "sp"),
      .stack = statics.reader.read<std::int32_t>(chunk + objects.heap.layout_helper) & ~7,
      .bottom = bottom,
      .argument_words = bottom ? 0 : field(chunk, "argsize")};
  if (!statics.reader.ok()) throw Error("its continuations have an unknown layout");
  return saved;
}

}  // namespace

Continuations Continuations::read(const Memory& memory, const VmStructs& structs, const Vm& vm) {
  Continuations found{};
  try {
    BootClasses classes(memory, structs, vm);
    const Address continuation = classes.named("jdk/internal/vm/Continuation");
    found.enter_code =
        classes.statics.field(classes.method(continuation, "enterSpecial"), "Method::_code");
    found.yield_code =
        classes.statics.field(classes.method(continuation, "doYield"), "Method::_code");
    found.saved_frames =
        std::make_shared<SavedFrames>(read_saved_frames(memory, structs, vm, continuation));
  } catch (const Error&) {
    // The JVM can still be profiled. The frames that are missing show as [partial].
  }
  return found;
}

}  // namespace jitsight::hotspot
