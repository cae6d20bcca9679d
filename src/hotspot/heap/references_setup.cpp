#include "hotspot/heap/objects.h"
#include "hotspot/heap/references.h"
#include "hotspot/layout/statics.h"

namespace jitsight::hotspot {
namespace {

// The generations are not exported. They lie inside the heap object, and each starts with its id,
// the addresses of two exported parts of that object, and a table no longer than the second
// (share/gc/z/zGeneration.hpp).
void find_generations(Statics& vm, const VmStructs& structs, Address heap, References& references) {
  const Address allocator = vm.field(heap, "ZHeap::_page_allocator"),
                pages = vm.field(heap, "ZHeap::_page_table"),
                end = heap + structs.size_of("ZHeap").value_or(0);
  const auto word = [&](Address at, int index) {
    return vm.reader.address_at(at.plus_words(index));
  };
  auto& tables = references.forwarding;
  for (Address at = heap; at.plus_words(5) <= end; at = at.plus_words(1)) {
    if (word(at, 1) != allocator || word(at, 2) != pages || word(at, 3) > word(pages, 0)) continue;
    (vm.reader.read<std::uint8_t>(at) == 0 ? tables.young : tables.old) = word(at, 4);
  }
  if (!tables.young || !tables.old) throw Error("its generations have an unknown layout");
}

void read_forwarding(Statics& vm, const VmStructs& structs, References& references) {
  const bool generational = references.heap.shifts_references;
  const std::string z = generational || !structs.size_of("XHeap") ? "Z" : "X";
  const Address heap = vm.field(vm.pointer("Universe::_collectedHeap"), z + "CollectedHeap::_heap");
  auto& fields = references.forwarding;
  if (generational) {
    find_generations(vm, structs, heap, references);
  } else {
    fields.old = vm.reader.address_at(vm.field(heap, z + "Heap::_forwarding_table") +
                                      vm.offset(z + "GranuleMapForForwarding::_map"));
  }
  fields.start = vm.offset(z + "Forwarding::_virtual");
  fields.alignment_shift = vm.offset(z + "Forwarding::_object_alignment_shift");
  fields.length = vm.offset(z + "Forwarding::_entries");
  fields.entries = structs.size_of(z + "Forwarding").value_or(0);
}

}  // namespace

References References::read(const Memory& memory, const VmStructs& structs,
                            const Objects& objects) {
  Statics statics(memory, structs);
  References references{objects.heap, objects.narrow_references, objects.reference_base,
                        objects.reference_shift};
  if (objects.heap.colours_references) read_forwarding(statics, structs, references);
  if (!statics.reader.ok()) throw Error("its references have an unknown layout");
  return references;
}

}  // namespace jitsight::hotspot
