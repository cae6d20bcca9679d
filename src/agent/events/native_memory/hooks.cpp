#include "agent/events/native_memory/hooks.h"

#include <sys/mman.h>

#include <utility>

#include "agent/events/native_memory/native_sample.h"

namespace jitsight::sampling {

constinit NativeHooks native_hooks{};

namespace {

// Every argument and result is passed as one of these, so one type serves for all the functions.
using Word = std::uint64_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);

bool forget(Word block) {
  return native_hooks.blocks.may_hold({block}) && native_hooks.blocks.remove({block});
}

[[gnu::always_inline]] inline void offer(std::uint8_t function, Word block, Word size,
                                         const void* site) {
  const Word source = Address::of(site).value * 67 + Address::of(__builtin_thread_pointer()).value;
  if (const Word weight = native_hooks.bytes.weigh(source, size)) [[unlikely]]
    send_native_sample(function, {block}, size, weight, Address::of(site), source);
}

[[gnu::always_inline]] inline void note_block(std::uint8_t function, Word block, Word size,
                                              const void* site) {
  if (block == 0) return;
  // An earlier block at that address has been freed by a call that was not redirected.
  forget(block);
  offer(function, block, size, site);
}

AddressRange pages_at(Word start, Word length) {
  const Word page = native_hooks.page_bytes;
  return {{start}, {start + (length + page - 1) / page * page}};
}

void note_mapping(std::uint8_t function, Word start, Word length, const void* site) {
  const AddressRange pages = pages_at(start, length);
  if (!native_hooks.java_heap.contains(pages.begin))
    offer(function, start, pages.end - pages.begin, site);
}

void note_unmapping(Nanos time, Word start, Word length) {
  if (native_hooks.has_sampled_mapping && !native_hooks.java_heap.contains({start}))
    send_unmapping({time, pages_at(start, length)});
}

// The time is taken first, since another thread may have mapped the pages again by the return.
Word map_pages(std::uint8_t function, const std::array<Word, 6>& words, const void* site) {
  const auto [start, length, third, fourth, fifth, sixth] = words;
  const CallShape shape = hooked_functions[function].shape;
  const Nanos time = now();
  const Word result =
      Function(native_hooks.originals[function].value)(start, length, third, fourth, fifth, sixth);
  if (shape == CallShape::munmap) {
    if (int(result) == 0) note_unmapping(time, start, length);
  } else if (result == Address::of(MAP_FAILED).value) {
    return result;
  } else if (shape == CallShape::mremap) {
    note_unmapping(time, start, length);
    note_unmapping(now(), result, third);
    note_mapping(function, result, third, site);
  } else {
    if (fourth & MAP_FIXED) note_unmapping(now(), result, length);
    if ((fourth & MAP_ANONYMOUS) && int(third) != PROT_NONE)
      note_mapping(function, result, length, site);
  }
  return result;
}

// Not noexcept, since operator new throws through it.
template <std::uint8_t function>
Word hook(Word a, Word b, Word c, Word d, Word e, Word f) {
  using enum CallShape;
  constexpr CallShape shape = hooked_functions[function].shape;
  const auto original = Function(native_hooks.originals[function].value);
  if (!native_hooks.is_on.load(std::memory_order_acquire)) return original(a, b, c, d, e, f);
  const void* site = __builtin_return_address(0);
  if constexpr (shape >= mmap) {
    return map_pages(function, {a, b, c, d, e, f}, site);
  } else if constexpr (shape == free) {
    // First, since another thread may be given the address as soon as it is free.
    forget(a);
    return original(a, b, c, d, e, f);
  } else if constexpr (shape == realloc || shape == reallocarray) {
    const bool was_sampled = forget(a);
    const Word block = original(a, b, c, d, e, f), size = shape == realloc ? b : b * c;
    if (block == 0 && size != 0 && was_sampled) native_hooks.blocks.add({a});
    note_block(function, block, size, site);
    return block;
  } else if constexpr (shape == posix_memalign) {
    const Word error = original(a, b, c, d, e, f);
    if (int(error) == 0) note_block(function, *reinterpret_cast<const Word*>(a), c, site);
    return error;
  } else {
    const Word block = original(a, b, c, d, e, f);
    note_block(function, block, shape == malloc ? a : shape == calloc ? a * b : b, site);
    return block;
  }
}

template <std::uint8_t... functions>
constexpr auto hooks_of(std::integer_sequence<std::uint8_t, functions...>) {
  return std::array<Function, sizeof...(functions)>{hook<functions>...};
}

}  // namespace

Address hook_of(std::size_t function) noexcept {
  static constexpr auto hooks =
      hooks_of(std::make_integer_sequence<std::uint8_t, hooked_functions.size()>());
  return Address::of(reinterpret_cast<const void*>(hooks[function]));
}

}  // namespace jitsight::sampling
