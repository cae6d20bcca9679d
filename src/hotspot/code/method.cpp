#include "hotspot/code/method.h"

#include <bit>

namespace jitsight::hotspot {

std::optional<MethodView> MethodView::read(const Memory& memory, const Vm& vm,
                                           Address method) noexcept {
  // Most wrong pointers fail here, which is far cheaper than a fault.
  const auto plausible = [](Address at) { return at.value >= 4096 && at.value % 8 == 0; };
  const Layout& layout = vm.layout;
  Reader reader(memory);
  MethodView view{};
  if (!plausible(method)) return std::nullopt;
  view.const_method = reader.address_at(method + layout.method.const_method);
  if (!plausible(view.const_method)) return std::nullopt;
  view.pool = reader.address_at(view.const_method + layout.method.constants);
  if (!plausible(view.pool)) return std::nullopt;

  const auto pool_slot = [&](Offset index) {
    const Address slots = view.pool + layout.pool.slots;
    return reader.address_at(
        slots.plus_words(reader.read<std::uint16_t>(view.const_method + index)));
  };
  view.holder = reader.address_at(view.pool + layout.pool.holder);
  view.name = pool_slot(layout.method.name_index);
  view.descriptor = pool_slot(layout.method.signature_index);
  if (!plausible(view.holder) || !view.name || !view.descriptor) return std::nullopt;
  view.holder_name = reader.address_at(view.holder + layout.klass_name);
  const Address code = view.const_method + layout.method.bytecodes;
  view.bytecodes = {code,
                    code + reader.read<std::uint16_t>(view.const_method + layout.method.code_size)};

  // The next class of the same shape often gets all the same addresses, and so may its Symbols.
  // But each Symbol is given a random hash.
  for (const std::uint64_t part :
       {view.bytecodes.end.value, view.name.value, view.descriptor.value, view.holder_name.value,
        std::uint64_t{reader.read<std::uint16_t>(view.name + layout.symbol.hash)},
        std::uint64_t{reader.read<std::uint16_t>(view.holder_name + layout.symbol.hash)}}) {
    view.fingerprint = std::rotl((view.fingerprint ^ part) * 0x9e3779b97f4a7c15, 29);
  }
  if (!reader.ok()) return std::nullopt;
  return view;
}

Address MethodView::source_file(const Memory& memory, const Vm& vm) const noexcept {
  const auto& fields = vm.layout.pool;
  Reader reader(memory);
  // A method handle intrinsic has a small pool of its own, to which the index does not apply.
  const Address class_pool = reader.address_at(holder + vm.layout.klass_pool);
  const auto index = reader.read<std::uint16_t>(
      (fields.source_index_in_holder ? holder : class_pool) + fields.source_index);
  return index == 0 ? Address{} : reader.address_at((class_pool + fields.slots).plus_words(index));
}

std::optional<std::size_t> copy_symbol(const Memory& memory, const Vm& vm, Address symbol,
                                       std::span<std::uint8_t> to) noexcept {
  const auto length = memory.read<std::uint16_t>(symbol + vm.layout.symbol.length);
  if (!length || *length > to.size() ||
      memory.copy(symbol + vm.layout.symbol.body, to.first(*length)) != *length) {
    return std::nullopt;
  }
  return *length;
}

LineReader::LineReader(const Memory& memory, const Vm& vm, const MethodView& method) noexcept
    : stream_(memory, method.bytecodes.end, vm.excluded_bytes),
      more_(memory.read<std::uint8_t>(method.const_method + vm.layout.method.flags).value_or(0) &
            1) {}

// HotSpot: CompressedLineNumberReadStream::read_pair, share/oops/method.cpp.
std::optional<Line> LineReader::next() noexcept {
  const std::uint8_t steps = more_ ? stream_.byte() : 0;
  if (steps == 0xff) {
    last_.bci += stream_.next_signed();
    last_.line += stream_.next_signed();
  } else {
    last_.bci += steps >> 3;
    last_.line += steps & 7;
  }
  more_ = steps != 0 && stream_.ok();
  return more_ ? std::optional(last_) : std::nullopt;
}

}  // namespace jitsight::hotspot
