// glibc: heap_info in malloc/arena.c, and malloc_chunk and malloc_state in malloc/malloc.c.
#include "agent/events/memory_account/malloc_use.h"

#include <dlfcn.h>

#include "base/time.h"

namespace jitsight::agent {
namespace {

constexpr std::uint64_t heap_alignment = 64 << 20, flag_bits = 7, previous_in_use = 1,
                        is_mapped = 2;

std::uint64_t word_at(const Memory& memory, Address address) {
  return memory.read<std::uint64_t>(address).value_or(0);
}

struct Heap {
  AddressRange range;
  Address first_chunk;
};

// It starts with its arena's address, the heap before it, its size, and the size that is mapped.
std::optional<Heap> heap_at(const Memory& memory, Address start) {
  const Address arena{word_at(memory, start)};
  const std::uint64_t header = arena.value % heap_alignment,
                      size = word_at(memory, start.plus_words(2)),
                      mapped = word_at(memory, start.plus_words(3));
  if ((header != 32 && header != 48) || size == 0 || size > mapped || mapped > heap_alignment)
    return std::nullopt;
  Heap heap{{start, {start.value + size}}, {start.value + header}};
  if (heap.first_chunk != arena) return heap;
  // The arena itself comes first. Its size differs between releases, but it ends in the bytes that
  // it has from the system, and the most that it has had.
  constexpr std::int64_t least_arena = 2048, largest_arena = 4096;
  const auto is_total = [&](Address field) {
    const std::uint64_t bytes = word_at(memory, field);
    return bytes != 0 && bytes % 4096 == 0 && bytes < std::uint64_t{1} << 40;
  };
  for (Address field = arena + least_arena; field < arena + largest_arena; field = field + 8) {
    if (!is_total(field) || !is_total(field + 8)) continue;
    heap.first_chunk = {(field.value + 16 + 15) / 16 * 16};
    break;
  }
  return heap;
}

std::vector<Heap> find_heaps(const Memory& memory, const ResidentPages& pages) {
  std::vector<Heap> heaps;
  for (const Mapping& mapping : pages.mappings()) {
    const auto [begin, end] = mapping.range;
    if (mapping.path == "[heap]") {
      // After a fork it may be in several mappings.
      const bool goes_on = !heaps.empty() && heaps.back().range.end == begin;
      goes_on ? void(heaps.back().range.end = end) : heaps.push_back({mapping.range, begin});
    } else if (mapping.is_anonymous() && mapping.is_writable) {
      for (Address at{(begin.value + heap_alignment - 1) & -heap_alignment}; at < end;
           at = at + heap_alignment) {
        if (const auto heap = pages.has(at) ? heap_at(memory, at) : std::nullopt)
          heaps.push_back(*heap);
      }
    }
  }
  return heaps;
}

// Goes from chunk to chunk, until the time is up or a header makes no sense because it has just
// changed. A chunk is free if the next one says so, and the last is.
double free_share_of(const Memory& memory, const ResidentPages& pages, const Heap& heap,
                     Nanos deadline) {
  constexpr std::uint64_t least_chunk = 32, chunks_between_clocks = 4096;
  std::uint64_t free = 0, size = word_at(memory, heap.first_chunk + 8) & ~flag_bits;
  Address chunk = heap.first_chunk;
  for (std::uint64_t count = 1;
       size >= least_chunk && size % 16 == 0 && size <= std::uint64_t(heap.range.end - chunk);
       ++count) {
    const Address next{chunk.value + size};
    const std::uint64_t header = next < heap.range.end ? word_at(memory, next + 8) : 0;
    if (!(header & previous_in_use))
      free += size < std::uint64_t(pages.page_bytes()) ? size : pages.bytes_in({chunk, next});
    chunk = next;
    size = header & ~flag_bits;
    if (count % chunks_between_clocks == 0 && read_clock(CLOCK_THREAD_CPUTIME_ID) > deadline) break;
  }
  return std::min(1.0, double(free) / double(pages.bytes_in({heap.range.begin, chunk}) + 1));
}

template <typename Function>
Function* exported(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

}  // namespace

MallocUse claim_glibc_arenas(const Memory& memory, ResidentPages& pages) {
  const std::vector<Heap> heaps = find_heaps(memory, pages);
  const Nanos end = read_clock(CLOCK_THREAD_CPUTIME_ID) + std::chrono::milliseconds(60);
  std::int64_t bytes_left = 0;
  for (const Heap& heap : heaps) bytes_left += heap.range.end - heap.range.begin;
  MallocUse use;
  for (const Heap& heap : heaps) {
    const std::int64_t bytes = heap.range.end - heap.range.begin;
    const Nanos start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const auto time =
        std::chrono::duration_cast<Nanos>((end - start) * (double(bytes) / double(bytes_left)));
    const double free_share = free_share_of(memory, pages, heap, start + time);
    const std::uint64_t resident = pages.claim(heap.range);
    const auto free = std::uint64_t(free_share * double(resident));
    use = {use.in_use + resident - free, use.free + free};
    bytes_left -= bytes;
  }
  return use;
}

std::uint64_t claim_glibc_mappings(const Memory& memory, ResidentPages& pages,
                                   std::span<const Address> foreign) {
  const std::int64_t page = pages.page_bytes();
  std::uint64_t sum = 0;
  for (const Mapping& mapping : pages.mappings()) {
    if (!mapping.is_anonymous() || !mapping.is_writable || pages.bytes_in(mapping.range) == 0)
      continue;
    for (Address at = mapping.range.begin; at < mapping.range.end; at = at + page) {
      if (!pages.has(at)) continue;
      const std::uint64_t header = word_at(memory, at + 8), size = header & ~flag_bits;
      if (header % page != is_mapped || size == 0 || size > std::uint64_t(mapping.range.end - at) ||
          word_at(memory, at) != 0)
        continue;
      const auto next = std::ranges::lower_bound(foreign, at);
      if (next != foreign.end() && std::uint64_t(*next - at) < size) continue;
      sum += pages.claim({at, {at.value + size}});
      at = Address{at.value + size} - page;
    }
  }
  return sum;
}

std::optional<MallocUse> ask_replacement_allocator() {
  std::size_t allocated = 0, held = 0, returned = 0, size = sizeof allocated;
  if (auto* control =
          exported<int(const char*, void*, std::size_t*, void*, std::size_t)>("mallctl")) {
    std::uint64_t epoch = 1;
    control("epoch", nullptr, nullptr, &epoch, sizeof epoch);
    control("stats.allocated", &allocated, &size, nullptr, 0);
    control("stats.resident", &held, &size, nullptr, 0);
  } else if (auto* property =
                 exported<int(const char*, std::size_t*)>("MallocExtension_GetNumericProperty")) {
    property("generic.current_allocated_bytes", &allocated);
    property("generic.heap_size", &held);
    property("tcmalloc.pageheap_unmapped_bytes", &returned);
  }
  if (allocated == 0) return std::nullopt;
  return MallocUse{allocated, held - std::min(held, returned + allocated)};
}

}  // namespace jitsight::agent
