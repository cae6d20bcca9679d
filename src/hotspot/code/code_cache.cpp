#include "hotspot/code/code_cache.h"

namespace jitsight::hotspot {
namespace {

constexpr std::uint64_t first_bytes(const char (&text)[9]) {
  std::uint64_t word = 0;
  for (int i = 0; i < 8; ++i) word |= std::uint64_t(text[i]) << (8 * i);
  return word;
}

BlobKind kind_named(std::uint64_t name) {
  switch (name) {
    case first_bytes("nmethod\0"): return BlobKind::compiled;
    case first_bytes("native n"): return BlobKind::native_wrapper;
    case first_bytes("StubRout"): return BlobKind::stub_routines;
    case first_bytes("I2C/C2I "):
    case first_bytes("MethodHa"): return BlobKind::adapters;
    default: return BlobKind::other_stub;
  }
}

// Each byte of the segment map says how far to go back towards the start of the block.
// HotSpot: CodeHeap::find_block_for, share/memory/heap.cpp.
std::optional<Address> find_block(const Memory& memory, const CodeHeap& heap, Address pc) {
  constexpr std::uint8_t free_segment = 0xff;
  // Other threads change the map meanwhile. A fragmented one takes a hop for each merged block.
  constexpr int max_hops = 16'384;
  std::int64_t segment = (pc - heap.memory.begin) >> heap.log2_segment_size;
  for (int hops = 0; hops < max_hops && segment >= 0; ++hops) {
    const auto back = memory.read<std::uint8_t>(heap.segment_map + segment);
    if (!back || *back == free_segment) break;
    if (*back == 0) return heap.memory.begin + (segment << heap.log2_segment_size);
    segment -= *back;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Blob> find_blob(const Memory& memory, const Vm& vm, Address pc) noexcept {
  const auto heap = std::ranges::find_if(
      vm.code_heaps, [&](const CodeHeap& candidate) { return candidate.memory.contains(pc); });
  const auto block = heap == vm.code_heaps.end() ? std::nullopt : find_block(memory, *heap, pc);
  Reader reader(memory);
  if (!block || !reader.read<std::uint8_t>(*block + vm.layout.heap_block.used)) return std::nullopt;

  const auto& fields = vm.layout.blob;
  Blob blob;
  blob.header = *block + vm.layout.heap_block.size;
  blob.code = {fields.code.of(reader, blob.header),
               blob.header + reader.read<std::int32_t>(blob.header + fields.size)};
  const std::int64_t complete = fields.frame_complete.of(reader, blob.header);
  if (complete >= 0) blob.frame_complete = blob.code.begin + complete;
  blob.frame_words = reader.read<std::int32_t>(blob.header + fields.frame_words);
  blob.name = reader.address_at(blob.header + fields.name);
  if (!reader.ok() || !blob.code.contains(pc)) return std::nullopt;
  blob.kind = kind_named(memory.read<std::uint64_t>(blob.name).value_or(0));
  return blob;
}

std::optional<std::uint32_t> blob_identity(const Memory& memory, const Vm& vm, Address header,
                                           bool is_method) noexcept {
  const Layout& layout = vm.layout;
  Reader reader(memory);
  const bool used =
      reader.read<std::uint8_t>(header - layout.heap_block.size + layout.heap_block.used) != 0;
  // The size as well, because some releases give method handle intrinsics no id.
  std::uint32_t identity = reader.read<std::uint32_t>(header + layout.blob.size) * 0x9e3779b1;
  identity ^= reader.read<std::uint32_t>(
      header + (is_method ? layout.nmethod.compile_id : layout.blob.name));
  if (!used || !reader.ok()) return std::nullopt;
  return identity;
}

bool is_deopt_handler(const Memory& memory, const Vm& vm, const Blob& blob, Address pc) noexcept {
  Reader reader(memory);
  return blob.kind == BlobKind::compiled &&
         (pc == vm.layout.nmethod.deopt_handler.of(reader, blob.header) ||
          pc == vm.layout.nmethod.deopt_mh_handler.of(reader, blob.header));
}

bool is_inline_cache_check(const Memory& memory, const Vm& vm, const Blob& blob,
                           Address pc) noexcept {
  Reader reader(memory);
  return blob.kind == BlobKind::compiled && pc < blob.frame_complete &&
         pc < vm.layout.nmethod.verified_entry.of(reader, blob.header);
}

std::optional<Address> original_pc(const Memory& memory, const Vm& vm, Address header,
                                   Address sp) noexcept {
  const auto offset = memory.read<std::int32_t>(header + vm.layout.nmethod.orig_pc);
  return offset ? memory.address_at(sp + *offset) : std::nullopt;
}

}  // namespace jitsight::hotspot
