#include "hotspot/heap/objects.h"

#include <bit>

#include "hotspot/layout/fields.h"

namespace jitsight::hotspot {
namespace {

// Far enough for most strings and small arrays, whose copying keeps no pointer to their start.
constexpr std::int64_t farthest_header = 4096;
constexpr int most_superclasses = 64;

// Unlocked, not being moved, and with the bit above the age clear (share/oops/markWord.hpp).
bool is_plain_mark(std::uint64_t mark, const Heap& heap) {
  constexpr std::uint64_t low_bits = 0x83, unlocked = 1;
  // Without a class in it, the hash ends at bit 42. A biased lock has a thread above that.
  const bool is_biased = mark & 4;
  return (mark & low_bits) == unlocked && (heap.class_word_at == 0 || is_biased || mark >> 42 == 0);
}

unsigned bytes_of_type(char descriptor, bool narrow_references) {
  switch (descriptor) {
    case 'B':
    case 'Z': return 1;
    case 'C':
    case 'S': return 2;
    case 'I':
    case 'F': return 4;
    case 'J':
    case 'D': return 8;
    default: return narrow_references ? 4 : 8;
  }
}

// The Symbol of its name, or 0.
Address find_field(const Memory& memory, const Objects& objects, Address klass,
                   std::uint64_t offset, bool is_static) {
  constexpr std::uint32_t static_flag = 8;
  const Layout& layout = objects.vm.layout;
  Reader reader(memory);
  const Address pool = reader.address_at(klass + layout.klass_pool) + layout.pool.slots;
  Fields fields(memory, objects, klass);
  for (auto field = fields.next(); field; field = fields.next()) {
    if (field->is_injected) break;
    if (bool(field->access & static_flag) != is_static || offset - field->offset >= 8) continue;
    const Address descriptor = reader.address_at(pool.plus_words(field->descriptor));
    const char type = reader.read<char>(descriptor + layout.symbol.body);
    if (offset - field->offset < bytes_of_type(type, objects.narrow_references))
      return reader.address_at(pool.plus_words(field->name));
  }
  return {};
}

}  // namespace

// A class's layout helper gives the size of its objects. HotSpot: share/oops/klass.hpp.
std::optional<Object> Objects::at(const Memory& memory, Address start) const noexcept {
  if (start.value % alignment != 0 || !heap.bounds.contains(start)) return std::nullopt;
  Reader reader(memory);
  const auto class_word = reader.read<std::uint64_t>(start + heap.class_word_at);
  if (!heap.is_header(memory, 0, class_word)) return std::nullopt;
  Object object{start, heap.class_in(class_word), 0, 0, false};

  // Every class's line of ancestors starts with Object, which alone has no superclass.
  const Address root = reader.address_at(object.klass + first_super);
  if (!root || root.value % 8 != 0 || reader.address_at(root + first_super) != root ||
      reader.address_at(root + heap.superclass))
    return std::nullopt;

  const auto layout = reader.read<std::int32_t>(object.klass + heap.layout_helper);
  if (layout < 0) {
    const auto length = reader.read<std::int32_t>(start + heap.header_bytes);
    object.elements_at = layout >> 16 & 0xff;
    if (length < 0 || (layout & 0xff) > 3 || object.elements_at > 24) return std::nullopt;
    object.bytes = object.elements_at + (std::uint64_t(length) << (layout & 0xff));
  } else {
    const bool varies_in_size = layout & 1;
    object.is_mirror = varies_in_size &&
                       symbol_is(memory, vm, reader.address_at(object.klass + vm.layout.klass_name),
                                 "java/lang/Class");
    object.bytes = object.is_mirror
                       ? 8 * std::uint64_t{reader.read<std::uint32_t>(start + mirror_words)}
                       : layout & ~7;
  }
  object.bytes = (object.bytes + alignment - 1) / alignment * alignment;
  return reader.ok() ? std::optional(object) : std::nullopt;
}

std::optional<Object> Objects::around(const Memory& memory, Address byte,
                                      std::span<const Address> hints) const noexcept {
  bool is_first = true;
  const auto holding = [&](Address start) -> std::optional<Object> {
    constexpr std::int64_t largest = std::int64_t{1} << 34;
    if (start > byte || byte - start >= largest || !heap.bounds.contains(start) ||
        (!is_first && !is_plain_mark(memory.read<std::uint64_t>(start).value_or(0), heap)))
      return std::nullopt;
    const auto object = at(memory, start);
    return object && object->contains(byte) ? object : std::nullopt;
  };
  for (const Address hint : hints) {
    if (const auto object = holding(hint)) return object;
    is_first = false;
    if (!narrow_references || hint.value > UINT32_MAX) continue;
    const Address decoded = reference_base + std::int64_t(hint.value << reference_shift);
    if (const auto object = decoded == hint ? std::nullopt : holding(decoded)) return object;
  }
  for (Address start{byte.value / alignment * alignment}; byte - start < farthest_header;
       start = start - alignment) {
    const Memory::Word mark = memory.aligned_word(start);
    if (!mark.readable) break;
    const auto object = is_plain_mark(mark.value, heap) ? at(memory, start) : std::nullopt;
    if (object) return object->contains(byte) ? object : std::nullopt;
  }
  return std::nullopt;
}

Address Objects::holder_of(const Memory& memory, const Object& object,
                           std::uint64_t offset) const noexcept {
  if (!object.is_mirror) return object.klass;
  Reader reader(memory);
  const bool is_static =
      offset >= (reader.read<std::uint32_t>(object.klass + heap.layout_helper) & ~7);
  const Address mirrored = is_static ? reader.address_at(object.start + mirror_class) : Address{};
  return mirrored ? mirrored : object.klass;
}

Member Objects::member_of(const Memory& memory, const Object& object,
                          std::uint64_t offset) const noexcept {
  Reader reader(memory);
  Address klass = holder_of(memory, object, offset);
  const bool is_static = klass != object.klass;
  const Address type = reader.address_at(klass + vm.layout.klass_name);
  if (offset < std::uint64_t(heap.header_bytes)) return {MemberKind::header, type, {}};
  if (object.elements_at != 0)
    return {offset < object.elements_at ? MemberKind::length : MemberKind::element, type, {}};
  for (int i = 0; i < (is_static ? 1 : most_superclasses) && klass; ++i) {
    if (const Address name = find_field(memory, *this, klass, offset, is_static))
      return {is_static ? MemberKind::static_field : MemberKind::field, type, name};
    klass = reader.address_at(klass + heap.superclass);
  }
  return {MemberKind::unknown, type, {}};
}

// A handle is the address of a slot, with a tag in its low bits (share/runtime/jniHandles.hpp).
// Generational ZGC keeps a reference above its colour's one bit (gc/z/zAddress.hpp).
Objects::Referent Objects::referent(const Memory& memory, Address handle) const noexcept {
  constexpr std::uint64_t colour_bits = 0xf000;
  Reader reader(memory);
  const auto reference = reader.read<std::uint64_t>({handle.value & ~std::uint64_t{7}});
  if (!heap.load_colour) return {{reference}, true};
  return {
      {heap.shifts_references ? reference >> std::bit_width(reference & colour_bits) : reference},
      (reference & reader.read<std::uint64_t>(heap.load_colour)) != 0};
}

}  // namespace jitsight::hotspot
