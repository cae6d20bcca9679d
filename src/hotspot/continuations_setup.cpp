// Little about virtual threads is exported, but their classes describe themselves.
#include "hotspot/fields.h"
#include "hotspot/method.h"
#include "hotspot/saved_frames.h"
#include "hotspot/statics.h"

namespace jitsight::hotspot {
namespace {

// Throws for what it cannot find.
class Classes {
 public:
  Classes(const Memory& memory, const VmStructs& structs, const Vm& vm)
      : statics(memory, structs), memory_(memory), vm_(vm) {}

  // One of those that the JVM loads for itself, which are in an array that starts with Object.
  Address named(std::string_view name) {
    constexpr int most_classes = 200;
    const Address first =
        statics.where("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]");
    for (int i = 0; i < most_classes; ++i) {
      const Address klass = word(first.plus_words(i));
      if (klass && is(word(klass + vm_.layout.klass_name), name)) return klass;
    }
    throw Error("it has no class " + std::string(name));
  }

  Address code_field(Address klass, std::string_view name) {
    const Address methods = word(statics.field(klass, "InstanceKlass::_methods"));
    for (int i = statics.reader.read<std::uint16_t>(methods); i > 0; --i) {
      const Address method = word(methods.plus_words(i));
      const auto view = MethodView::read(memory_, vm_, method);
      if (view && is(view->name, name)) return statics.field(method, "Method::_code");
    }
    throw Error("it has no method " + std::string(name));
  }

  // 0 if there is none.
  Offset optional_field(const Objects& objects, Address klass, std::string_view name) {
    const Address pool = word(klass + vm_.layout.klass_pool) + vm_.layout.pool.slots;
    Fields fields(memory_, objects, klass);
    for (auto field = fields.next(); field; field = fields.next()) {
      const Address names = field->is_injected ? statics.where("Symbol::_vm_symbols[0]") : pool;
      if (is(word(names.plus_words(field->name)), name)) return field->offset;
    }
    return 0;
  }

  Offset field(const Objects& objects, Address klass, std::string_view name) {
    if (const Offset offset = optional_field(objects, klass, name)) return offset;
    throw Error("it has no field " + std::string(name));
  }

  Statics statics;

 private:
  Address word(Address address) const { return memory_.address_at(address).value_or(Address{}); }
  bool is(Address symbol, std::string_view name) const {
    return symbol_is(memory_, vm_, symbol, name);
  }

  const Memory& memory_;
  const Vm& vm_;
};

SavedFrames read_saved_frames(const Memory& memory, const VmStructs& structs, const Vm& vm,
                              Address continuation) {
  Classes classes(memory, structs, vm);
  Statics& statics = classes.statics;
  const Objects objects = Objects::read(memory, structs, vm);
  const auto field = [&](Address klass, std::string_view name) {
    return classes.field(objects, klass, name);
  };

  SavedFrames saved{References::read(memory, structs, objects)};
  saved.in_pause = statics.field(statics.pointer("Universe::_collectedHeap"),
                                 structs.offset_of("CollectedHeap::_is_stw_gc_active")
                                     ? "CollectedHeap::_is_stw_gc_active"
                                     : "CollectedHeap::_is_gc_active");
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
    Classes classes(memory, structs, vm);
    const Address continuation = classes.named("jdk/internal/vm/Continuation");
    found.enter_code = classes.code_field(continuation, "enterSpecial");
    found.yield_code = classes.code_field(continuation, "doYield");
    found.saved_frames =
        std::make_shared<SavedFrames>(read_saved_frames(memory, structs, vm, continuation));
  } catch (const Error&) {
    // The JVM can still be profiled. The frames that are missing show as [partial].
  }
  return found;
}

}  // namespace jitsight::hotspot
