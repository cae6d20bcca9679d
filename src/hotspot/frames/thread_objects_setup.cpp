#include "hotspot/frames/thread_objects.h"
#include "hotspot/layout/boot_classes.h"

namespace jitsight::hotspot {

ThreadObjects ThreadObjects::read(const Memory& memory, const VmStructs& structs, const Vm& vm) {
  BootClasses classes(memory, structs, vm);
  const Objects objects = Objects::read(memory, structs, vm);
  const Address thread = classes.named("java/lang/Thread"),
                string = classes.named("java/lang/String");
  const ThreadObjects found{.objects = objects,
                            .references = References::read(memory, structs, objects),
                            .in_pause = pause_flag(classes.statics, structs),
                            .string_class = string,
                            .thread_object = classes.statics.offset("JavaThread::_threadObj"),
                            .name = classes.field(objects, thread, "name"),
                            .park_blocker = classes.field(objects, thread, "parkBlocker"),
                            .java_thread = classes.field(objects, thread, "eetop"),
                            .string_value = classes.field(objects, string, "value"),
                            .string_coder = classes.optional_field(objects, string, "coder")};
  if (!classes.statics.reader.ok()) throw Error("its threads have an unknown layout");
  return found;
}

}  // namespace jitsight::hotspot
