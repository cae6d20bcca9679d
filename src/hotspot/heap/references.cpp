#include "hotspot/heap/references.h"

#include <bit>

namespace jitsight::hotspot {
namespace {

// Thomas Wang's, which ZGC's tables use (share/gc/z/zHash.inline.hpp).
std::uint32_t hash_of(std::uint32_t key) {
  key = (key << 15) - key - 1;
  key = (key ^ key >> 12) * 5;
  key = (key ^ key >> 4) * 2057;
  return key ^ key >> 16;
}

// Shenandoah leaves the new address in the old copy's header (share/oops/markWord.hpp).
Address newest_copy(Reader& reader, Address object) {
  constexpr std::uint64_t forwarded = 3;
  const std::uint64_t mark = object ? reader.read<std::uint64_t>(object) : 0;
  return (mark & forwarded) == forwarded ? Address{mark - forwarded} : object;
}

}  // namespace

Address References::in_field(Reader& reader, Address field) const noexcept {
  if (!narrow) return in_root(reader, field);
  const std::int64_t reference = reader.read<std::uint32_t>(field);
  return reference ? newest_copy(reader, base + (reference << shift)) : Address{};
}

Address References::in_root(Reader& reader, Address root) const noexcept {
  const auto reference = reader.read<std::uint64_t>(root);
  return heap.colours_references ? uncoloured(reader, reference) : newest_copy(reader, {reference});
}

// HotSpot: ZBarrier::remap_generation, share/gc/z/zBarrier.inline.hpp.
Address References::uncoloured(Reader& reader, std::uint64_t reference) const noexcept {
  const std::uint64_t size = heap.bounds.begin.value;
  const auto good = reader.read<std::uint64_t>(heap.load_colour);
  if (!heap.shifts_references) {
    if (reference == 0) return {};
    const std::uint64_t remapped = 4 * size, position = reference & (size - 1);
    const Address page =
        reference & (good | remapped) ? Address{} : forwarding_of(reader, forwarding.old, position);
    return {remapped + moved(reader, page, position)};
  }

  // One of four bits is set. Its number has a digit for each generation, which that one's moves
  // flip.
  constexpr std::uint64_t colour_bits = 0xf000, old_to_old = 0x30;
  constexpr int young_digit = 1, old_digit = 2;
  const std::uint64_t address = reference >> std::bit_width(reference & colour_bits);
  if (address == 0) return {};
  const std::uint64_t position = address & (size - 1);
  int stale = std::countr_zero(reference & colour_bits) ^ std::countr_zero(good & colour_bits);
  if (stale == (young_digit | old_digit) && (reference & old_to_old) == old_to_old)
    stale = old_digit;
  Address page =
      stale & young_digit ? forwarding_of(reader, forwarding.young, position) : Address{};
  if (!page && stale & old_digit) page = forwarding_of(reader, forwarding.old, position);
  return {size + moved(reader, page, position)};
}

// 0 unless the page's objects are moved in this cycle.
Address References::forwarding_of(Reader& reader, Address table,
                                  std::uint64_t position) const noexcept {
  constexpr int granule_shift = 21;
  return reader.address_at(table.plus_words(position >> granule_shift));
}

// An entry has a bit for being in use, the new position, and the object's number in its old page
// (share/gc/z/zForwardingEntry.hpp). An object with none has not moved yet.
std::uint64_t References::moved(Reader& reader, Address page,
                                std::uint64_t position) const noexcept {
  constexpr int number_shift = 46, most_probes = 256;
  if (!page) return position;
  const std::uint64_t number = (position - reader.read<std::uint64_t>(page + forwarding.start)) >>
                               (reader.read<std::uint8_t>(page + forwarding.alignment_shift) & 63);
  const std::uint64_t mask = reader.read<std::uint64_t>(page + forwarding.length) - 1;
  for (std::uint64_t i = 0; i < most_probes; ++i) {
    const auto entry = reader.read<std::uint64_t>(
        (page + forwarding.entries).plus_words((hash_of(number) + i) & mask));
    if (entry == 0) break;
    if (entry >> number_shift == number) return entry << (64 - number_shift) >> (65 - number_shift);
  }
  return position;
}

}  // namespace jitsight::hotspot
