#include "hotspot/heap/heap.h"

#include "hotspot/code/debug_info.h"
#include "hotspot/code/method.h"

namespace jitsight::hotspot {

std::uint64_t Heap::collection_stamp(const Memory& memory) const noexcept {
  Reader reader(memory);
  return reader.read<std::uint32_t>(collections) +
         (good_colour ? reader.read<std::uint64_t>(good_colour) : 0);
}

bool Heap::barriers_are_active(const Memory& memory, Address thread) const noexcept {
  return barrier_state != 0 && memory.read<std::uint8_t>(thread + barrier_state) != 0;
}

Heap::Allocations Heap::allocations(const Memory& memory, Address thread) const noexcept {
  Reader reader(memory);
  return {reader.address_at(thread + tlab_start), reader.address_at(thread + tlab_top),
          reader.address_at(thread + tlab_end)};
}

bool Heap::fits_header(std::int32_t offset, unsigned bytes) const noexcept {
  if (offset == 0) return bytes == 8 || bytes == 1;  // A monitor's tag bits are tested as a byte.
  if (offset == header_bytes) return bytes == 4;
  return offset + std::int32_t(bytes) == header_bytes && bytes >= 4;
}

Address Heap::class_in(std::uint64_t class_word) const noexcept {
  const std::uint32_t narrow = class_word >> class_in_word;
  if (narrow == 0) return {};
  return narrow_classes ? class_base + (std::int64_t{narrow} << class_shift) : Address{class_word};
}

bool Heap::is_atomic_object(const Memory& memory, const Vm& vm, Address object) const noexcept {
  constexpr std::string_view package = "java/util/concurrent/atomic/";
  constexpr int most_subclasses = 4;
  Reader reader(memory);
  const auto class_word = reader.read<std::uint64_t>(object + class_word_at);
  if (!is_header(memory, 0, class_word)) return false;
  Address klass = class_in(class_word);
  for (int i = 0; i < most_subclasses && klass && reader.ok(); ++i) {
    ByteStream name(memory,
                    reader.address_at(klass + vm.layout.klass_name) + vm.layout.symbol.body);
    if (std::ranges::all_of(package, [&](char c) { return char(name.byte()) == c; })) return true;
    klass = reader.address_at(klass + superclass);
  }
  return false;
}

bool Heap::is_header(const Memory& memory, std::int32_t offset,
                     std::uint64_t class_word) const noexcept {
  const Address klass = class_in(class_word);
  if (!klass || klass.value % 8 != 0) return false;

  // Data can look like a class pointer, but hardly points at a Klass, whose check offset names one
  // of its own first fields (share/oops/klass.hpp).
  Reader reader(memory);
  const auto check = reader.read<std::uint32_t>(klass + super_check);
  if (!reader.ok() || check % 8 != 0 || check < 24 || check > 160) return false;
  const auto layout = reader.read<std::int32_t>(klass + layout_helper);
  return layout < 0 || (layout > 0 && offset < header_bytes);
}

bool is_from_intrinsic_call(const Memory& memory, const Vm& vm, Address pc) noexcept {
  constexpr std::uint8_t invokevirtual = 182;
  const auto blob = find_blob(memory, vm, pc);
  if (!blob) return false;
  const DebugInfo info(memory, vm, *blob);
  const auto record = info.has_records_between_safepoints() ? info.covering(pc) : std::nullopt;
  const auto scope = record ? info.innermost_scope(*record) : std::nullopt;
  const auto method =
      scope && scope->bci >= 0 ? MethodView::read(memory, vm, scope->method) : std::nullopt;
  return method && memory.read<std::uint8_t>(method->bytecodes.begin + scope->bci) == invokevirtual;
}

}  // namespace jitsight::hotspot
