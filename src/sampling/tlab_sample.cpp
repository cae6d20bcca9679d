#include "sampling/tlab_sample.h"

#include "sampling/typed_sample.h"
#include "sampling/visit.h"

namespace jitsight::sampling {

// The arguments are (class, object, size of the new buffer, size) or (class, object, size).
// HotSpot: share/vm/gc_interface/allocTracer.cpp in JDK 8.
void sample_tlab_hook(const Visit& visit, const TlabHooks& hooks) noexcept {
  const x86::Registers registers(visit.context);
  const auto argument = [&](x86::Reg name) { return registers.get(name).value_or(Address{}); };
  const bool is_refill = registers.pc == hooks.in_new_tlab;
  const std::uint64_t bytes = argument(x86::Reg::rdx).value,
                      size = is_refill ? argument(x86::Reg::rcx).value : bytes;
  if ((!is_refill && registers.pc != hooks.outside_tlab) || size == 0) {
    return void(count_lost_sample(visit.sampler, Event::alloc));
  }
  Random random{std::uint64_t(visit.time.count())};
  if (random.below(hooks.period) >= bytes) return;

  // A class's name becomes its descriptor between 'L' and ';'. An array's is that already.
  std::array<std::uint8_t, 512> text{'L'};
  const hotspot::Vm& vm = visit.sampler.sources.vm;
  const auto name = visit.memory.address_at(argument(x86::Reg::rdi) + vm.layout.klass_name);
  const std::size_t length = hotspot::copy_symbol(visit.memory, vm, name.value_or(Address{}),
                                                  std::span(text).subspan(1, text.size() - 2))
                                 .value_or(0);
  text[1 + length] = ';';
  const auto type = text[1] == '[' ? std::span(text).subspan(1, length)
                                   : std::span(text).first(length == 0 ? 0 : length + 2);

  const std::uint64_t weight = std::max(bytes, hooks.period);
  const std::uint64_t count =
      (weight + random.below(std::min<std::uint64_t>(size, UINT32_MAX))) / size;
  send_typed_sample({visit.sampler, visit.slot, visit.scratch, visit.memory},
                    {.time = visit.time,
                     .weight = weight,
                     .size = size,
                     .count = std::uint32_t(count),
                     .event = Event::alloc},
                    as_text(std::as_bytes(type)));
}

}  // namespace jitsight::sampling
