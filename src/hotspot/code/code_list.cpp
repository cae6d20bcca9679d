#include "hotspot/code/code_list.h"

#include <bit>

#include "base/error.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {
namespace {

Offset require(const VmStructs& structs, std::string_view field) {
  const auto offset = structs.offset_of(field);
  if (offset) return *offset;
  throw Error("this JVM's code cannot be listed, because it does not export " + std::string(field) +
              ". jitsight knows HotSpot in " + tested_versions_text + ".");
}

// HotSpot: nmethod::metadata_end, share/code/nmethod.hpp. Only JVMCI puts more behind it.
Part find_metadata_end(const Layout& layout, const VmStructs& structs) {
  if (const auto size = structs.offset_of("CodeBlob::_mutable_data_size")) {
    return {layout.nmethod.metadata.pointer, {*size, 4}, {}};
  }
  const bool scopes_lie_apart = structs.offset_of("nmethod::_immutable_data").has_value();
  return scopes_lie_apart ? Part{{}, {layout.blob.size, 4}, {}} : layout.nmethod.scopes;
}

// The top bit of each byte that is 0.
constexpr std::uint64_t zero_bytes(std::uint64_t word) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  return ~(((word & low_bits) + low_bits) | word | low_bits);
}

}  // namespace

CodeList::CodeList(const Vm& vm, const VmStructs& structs)
    : vm_(vm),
      heaps_(vm.code_heaps),
      data_offset_(require(structs, "CodeBlob::_data_offset")),
      method_code_(require(structs, "Method::_code")),
      metadata_end_(find_metadata_end(vm.layout, structs)) {
  std::ranges::sort(heaps_, {}, [](const CodeHeap& heap) { return heap.memory.begin; });
}

// In the segment map, 0 is the first segment of a block and 0xff one that was never given out.
// Following the blocks' lengths instead would go astray when one is split meanwhile.
// HotSpot: CodeHeap::mark_segmap_as_used, share/memory/heap.cpp.
void CodeList::list_headers(const Memory& memory, std::vector<Address>& headers) const {
  headers.clear();
  for (const CodeHeap& heap : heaps_) {
    const std::int64_t segments = (heap.memory.end - heap.memory.begin) >> heap.log2_segment_size;
    for (std::int64_t first = 0; first < segments; first += 8) {
      const Memory::Word word = memory.aligned_word(heap.segment_map + first);
      // No eight blocks in a row are that small: the map is all zeros past the committed memory.
      if (!word.readable || word.value == 0) break;
      for (std::uint64_t starts = zero_bytes(word.value); starts != 0; starts &= starts - 1) {
        const std::int64_t segment = first + std::countr_zero(starts) / 8;
        headers.push_back(heap.memory.begin + (segment << heap.log2_segment_size) +
                          vm_.layout.heap_block.size);
      }
      if (zero_bytes(~word.value) != 0) break;
    }
  }
}

std::optional<Blob> CodeList::blob_at(const Memory& memory, Address header) const {
  Reader reader(memory);
  const Address code = vm_.layout.blob.code.of(reader, header);
  const Address data = header + reader.read<std::int32_t>(header + data_offset_);
  auto blob = reader.ok() ? find_blob(memory, vm_, code) : std::nullopt;
  if (!blob || blob->header != header) return std::nullopt;
  if (data > code && data < blob->code.end) blob->code.end = data;
  return blob;
}

Address CodeList::method_of(const Memory& memory, const Blob& blob) const {
  return memory.address_at(blob.header + vm_.layout.nmethod.method).value_or(Address{});
}

std::vector<Address> CodeList::metadata_of(const Memory& memory, const Blob& blob) const {
  constexpr std::int64_t most = 8192;
  Reader reader(memory);
  const Address begin = vm_.layout.nmethod.metadata.of(reader, blob.header);
  const std::int64_t count = std::min((metadata_end_.of(reader, blob.header) - begin) / 8, most);
  std::vector<Address> entries;
  for (std::int64_t i = 0; i < count && reader.ok(); ++i)
    entries.push_back(reader.address_at(begin.plus_words(i)));
  return entries;
}

// Classes are in the table too. A method has the virtual functions of the blob's own, though one
// from the shared archive has them in a table of its own.
std::vector<Address> CodeList::mentioned_methods(const Memory& memory, const Blob& blob) const {
  constexpr std::int64_t telling_functions = 8;
  Reader reader(memory);
  const Address model = reader.address_at(method_of(memory, blob));
  std::vector<Address> methods;
  for (const Address entry : metadata_of(memory, blob)) {
    const Address table = entry ? reader.address_at(entry) : Address{};
    bool is_method = bool(table);
    for (std::int64_t k = 0; is_method && table != model && k < telling_functions; ++k) {
      is_method = reader.address_at(table.plus_words(k)) == reader.address_at(model.plus_words(k));
    }
    if (is_method && reader.ok()) methods.push_back(entry);
  }
  return methods;
}

bool CodeList::is_entry_of_method(const Memory& memory, const Blob& blob) const {
  const Address method = blob.is_method() ? method_of(memory, blob) : Address{};
  return method && memory.address_at(method + method_code_) == blob.header;
}

}  // namespace jitsight::hotspot
