#include "hotspot/debug_info.h"

#include "hotspot/compressed_ints.h"

namespace jitsight::hotspot {

DebugInfo::DebugInfo(const Memory& memory, const Vm& vm, const Blob& blob) noexcept
    : memory_(memory), vm_(vm), header_(blob.header), code_(blob.code.begin) {
  if (blob.kind != BlobKind::compiled) return;
  Reader reader(memory);
  const Address begin = vm.layout.nmethod.pcs.of(reader, header_);
  const std::int64_t all =
      (vm.layout.nmethod.pcs_end.of(reader, header_) - begin) / vm.layout.pc_desc.size;
  first_ = begin + vm.layout.pc_desc.size;
  if (reader.ok() && all > 2) count_ = all - 2;
}

DebugRecord DebugInfo::operator[](std::size_t index) const noexcept {
  const auto& fields = vm_.layout.pc_desc;
  const Address record = first_ + std::int64_t(index) * fields.size;
  Reader reader(memory_);
  return {code_ + reader.read<std::int32_t>(record + fields.pc),
          reader.read<std::uint32_t>(record + fields.scope)};
}

std::optional<DebugRecord> DebugInfo::covering(Address address) const noexcept {
  const auto& fields = vm_.layout.pc_desc;
  const std::int64_t offset = address - code_;
  std::int64_t low = 0, high = std::int64_t(count_);
  while (low < high) {
    const std::int64_t middle = (low + high) / 2;
    const auto end = memory_.read<std::int32_t>(first_ + middle * fields.size + fields.pc);
    if (!end) return std::nullopt;
    if (*end > offset) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  if (std::size_t(low) == count_) return std::nullopt;
  return (*this)[low];
}

bool DebugInfo::describes_exactly(Address pc) const noexcept {
  const auto record = covering(pc - 1);
  return record && record->end == pc && record->scope != 0;
}

// A scope starts with its caller's position, a 1-based index into the metadata, and bci + 1.
// HotSpot: ScopeDesc::decode_body, share/code/scopeDesc.cpp.
std::optional<Scope> DebugInfo::read_scope(std::uint32_t& position) const noexcept {
  Reader reader(memory_);
  const Address data = vm_.layout.nmethod.scopes.of(reader, header_);
  const Address metadata = vm_.layout.nmethod.metadata.of(reader, header_);
  CompressedInts stream(memory_, data + position, vm_.excluded_bytes);
  position = stream.next();
  const Address method = reader.address_at(metadata.plus_words(std::int64_t(stream.next()) - 1));
  const Scope scope{method, std::int32_t(stream.next()) - 1};
  return stream.ok() && reader.ok() ? std::optional(scope) : std::nullopt;
}

std::size_t DebugInfo::read_scopes(DebugRecord record, std::span<Scope> scopes) const noexcept {
  std::size_t count = 0;
  while (record.scope != 0) {
    const auto scope = read_scope(record.scope);
    if (!scope || count == scopes.size()) return 0;
    scopes[count++] = *scope;
  }
  return count;
}

std::optional<Scope> DebugInfo::innermost_scope(DebugRecord record) const noexcept {
  return record.scope == 0 ? std::nullopt : read_scope(record.scope);
}

bool DebugInfo::has_records_between_safepoints() const noexcept {
  const Address maps = memory_.address_at(header_ + vm_.layout.blob.oop_maps).value_or(Address{});
  const auto safepoints = maps ? memory_.read<std::uint32_t>(maps + vm_.layout.oop_map_count) : 0;
  return safepoints && count_ > *safepoints;
}

}  // namespace jitsight::hotspot
