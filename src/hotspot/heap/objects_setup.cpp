#include "hotspot/heap/objects.h"
#include "hotspot/layout/statics.h"

namespace jitsight::hotspot {
namespace {

void read_references(Statics& statics, const VmStructs& structs, Objects& objects) {
  objects.narrow_references = structs.flag_is_on("UseCompressedOops");
  std::string prefix = "CompressedOops::";
  for (const char* older : {"CompressedOops::_narrow_oop.", "Universe::_narrow_oop."}) {
    if (structs.address_of(std::string(older) + "_base")) prefix = older;
  }
  objects.reference_base = statics.pointer(prefix + "_base");
  objects.reference_shift = statics.reader.read<int>(statics.where(prefix + "_shift"));
  if (const auto flag = structs.flag("ObjectAlignmentInBytes"))
    objects.alignment = statics.reader.read<std::uint32_t>(flag->value);
  if (objects.heap.colours_references) objects.position_mask = objects.heap.bounds.begin.value - 1;
}

}  // namespace

Objects Objects::read(const Memory& memory, const VmStructs& structs, const Vm& vm) {
  Statics statics(memory, structs);
  Objects objects{vm, Heap::read(memory, structs, vm)};
  read_references(statics, structs, objects);
  objects.first_super = statics.offset("Klass::_primary_supers[0]");
  objects.mirror_class = statics.reader.read<int>(statics.where("java_lang_Class::_klass_offset"));
  objects.mirror_words =
      statics.reader.read<int>(statics.where("java_lang_Class::_oop_size_offset"));
  if (const auto stream = structs.offset_of("InstanceKlass::_fieldinfo_stream")) {
    objects.fields = *stream;
  } else {
    objects.fields = statics.offset("InstanceKlass::_fields");
    objects.field_count = statics.offset("InstanceKlass::_java_fields_count");
  }
  if (!statics.reader.ok() || objects.alignment < 8)
    throw Error("its objects have an unknown layout");
  return objects;
}

}  // namespace jitsight::hotspot
