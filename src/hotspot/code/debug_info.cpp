#include "hotspot/code/debug_info.h"

#include "hotspot/layout/compressed_ints.h"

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
std::size_t DebugInfo::take_scopes(DebugRecord& record, std::span<Scope> scopes) const noexcept {
  Reader reader(memory_);
  const Address data = vm_.layout.nmethod.scopes.of(reader, header_);
  const Address metadata = vm_.layout.nmethod.metadata.of(reader, header_);
  std::size_t count = 0;
  while (record.scope != 0 && count < scopes.size()) {
    CompressedInts stream(memory_, data + record.scope, vm_.excluded_bytes);
    record.scope = stream.next();
    const Address method = reader.address_at(metadata.plus_words(std::int64_t(stream.next()) - 1));
    const std::int32_t bci = std::int32_t(stream.next()) - 1;
    if (!stream.ok() || !reader.ok()) return 0;
    scopes[count++] = {method, bci};
  }
  return count;
}

std::size_t DebugInfo::read_scopes(DebugRecord record, std::span<Scope> scopes) const noexcept {
  const std::size_t count = take_scopes(record, scopes);
  return record.scope == 0 ? count : 0;
}

std::optional<Scope> DebugInfo::innermost_scope(DebugRecord record) const noexcept {
  Scope scope{};
  return take_scopes(record, {&scope, 1}) == 1 ? std::optional(scope) : std::nullopt;
}

bool DebugInfo::has_records_between_safepoints() const noexcept {
  const Address maps = memory_.address_at(header_ + vm_.layout.blob.oop_maps).value_or(Address{});
  const auto safepoints = maps ? memory_.read<std::uint32_t>(maps + vm_.layout.oop_map_count) : 0;
  return safepoints && count_ > *safepoints;
}

}  // namespace jitsight::hotspot
