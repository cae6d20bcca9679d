#include "hotspot/frames/thread_objects.h"

#include "hotspot/layout/fields.h"

namespace jitsight::hotspot {
namespace {

bool is_or_is_inside(const Memory& memory, const Vm& vm, Address symbol, std::string_view outer) {
  const std::size_t length =
      memory.read<std::uint16_t>(symbol + vm.layout.symbol.length).value_or(0);
  ByteStream text(memory, symbol + vm.layout.symbol.body);
  return length >= outer.size() &&
         std::ranges::all_of(outer, [&](char c) { return char(text.byte()) == c; }) &&
         (length == outer.size() || text.byte() == '$');
}

}  // namespace

std::optional<std::uint64_t> ThreadObjects::epoch(const Memory& memory) const noexcept {
  memory.look_again();
  const std::uint64_t stamp = objects.heap.collection_stamp(memory);
  return memory.read<std::uint8_t>(in_pause) == 0 ? std::optional(stamp) : std::nullopt;
}

Address ThreadObjects::object_of(Reader& reader, Address thread) const noexcept {
  const bool is_handle = objects.vm.version >= 16;
  const Address root =
      is_handle ? reader.address_at(thread + thread_object) : thread + thread_object;
  return root ? references.in_root(reader, root) : Address{};
}

Address ThreadObjects::field_of_thread(Reader& reader, Address thread,
                                       Offset field) const noexcept {
  const Address object = object_of(reader, thread);
  return object ? references.in_field(reader, object + field) : Address{};
}

Address ThreadObjects::name_of(const Memory& memory, Address thread) const noexcept {
  Reader reader(memory);
  const Address string = field_of_thread(reader, thread, name);
  return reader.ok() ? string : Address{};
}

std::optional<std::size_t> ThreadObjects::copy_string(const Memory& memory, Address string,
                                                      std::span<std::uint8_t> to) const noexcept {
  const auto object = objects.at(memory, string);
  if (!object || object->klass != string_class) return std::nullopt;
  Reader reader(memory);
  const auto array = objects.at(memory, references.in_field(reader, string + string_value));
  if (!array || array->elements_at == 0) return std::nullopt;
  const bool is_wide = string_coder == 0 || reader.read<std::uint8_t>(string + string_coder) != 0;
  std::uint32_t left = reader.read<std::uint32_t>(array->start + objects.heap.header_bytes);
  if (is_wide && string_coder != 0) left /= 2;

  ByteStream characters(memory, array->start + array->elements_at);
  std::size_t length = 0;
  const auto add = [&](unsigned byte) {
    if (length < to.size()) to[length++] = byte;
  };
  for (; left > 0 && length < to.size(); --left) {
    unsigned unit = characters.byte();
    if (is_wide) unit |= unsigned{characters.byte()} << 8;
    if (unit != 0 && unit < 0x80) {
      add(unit);
      continue;
    }
    if (unit >= 0x800) add(0xe0 | unit >> 12);
    add(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6);
    add(0x80 | (unit & 0x3f));
  }
  return reader.ok() && characters.ok() ? std::optional(length) : std::nullopt;
}

// 0 unless it extends AbstractOwnableSynchronizer, whose one instance field is the owner.
Offset ThreadObjects::owner_field(const Memory& memory, Address lock_class) const noexcept {
  constexpr int most_superclasses = 6;
  constexpr std::uint32_t static_flag = 8;
  Reader reader(memory);
  Address klass = lock_class;
  for (int i = 0; i < most_superclasses && klass; ++i) {
    if (symbol_is(memory, objects.vm, reader.address_at(klass + objects.vm.layout.klass_name),
                  "java/util/concurrent/locks/AbstractOwnableSynchronizer")) {
      Fields fields(memory, objects, klass);
      for (auto field = fields.next(); field; field = fields.next()) {
        if (!(field->access & static_flag)) return Offset(field->offset);
      }
    }
    klass = reader.address_at(klass + objects.heap.superclass);
  }
  return 0;
}

std::optional<ThreadObjects::ParkedOn> ThreadObjects::lock_parked_on(
    const Memory& memory, Address thread) const noexcept {
  Reader reader(memory);
  return lock_of_blocker(memory, field_of_thread(reader, thread, park_blocker));
}

std::optional<ThreadObjects::ParkedOn> ThreadObjects::lock_of_blocker(
    const Memory& memory, Address object) const noexcept {
  Reader reader(memory);
  const auto blocker = objects.at(memory, object);
  if (!blocker) return std::nullopt;
  const Address class_name = reader.address_at(blocker->klass + objects.vm.layout.klass_name);
  const auto* type = std::ranges::find_if(lock_classes, [&](std::string_view outer) {
    return is_or_is_inside(memory, objects.vm, class_name, outer);
  });
  if (type == std::end(lock_classes)) return std::nullopt;
  const Offset field = owner_field(memory, blocker->klass);
  const Address owner = field ? references.in_field(reader, blocker->start + field) : Address{};
  const ParkedOn found{type, blocker->start,
                       owner ? reader.address_at(owner + java_thread) : Address{}};
  return reader.ok() ? std::optional(found) : std::nullopt;
}

}  // namespace jitsight::hotspot
