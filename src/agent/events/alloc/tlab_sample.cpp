#include "agent/events/alloc/tlab_sample.h"

#include "agent/signal/interrupt.h"
#include "agent/signal/typed_sample.h"

namespace jitsight::sampling {

// The arguments are (class, object, size of the new buffer, size) or (class, object, size).
// HotSpot: share/vm/gc_interface/allocTracer.cpp in JDK 8.
void sample_tlab_hook(const Interrupt& interrupt, const TlabHooks& hooks) noexcept {
  const arch::Registers registers(interrupt.context);
  const auto argument = [&](int index) {
    return registers.get(arch::argument_registers[index]).value_or(Address{});
  };
  const bool is_refill = registers.pc == hooks.in_new_tlab;
  const std::uint64_t bytes = argument(2).value, size = is_refill ? argument(3).value : bytes;
  if ((!is_refill && registers.pc != hooks.outside_tlab) || size == 0) {
    return void(count_lost_sample(interrupt.sampler, Event::alloc));
  }
  Random random{std::uint64_t(interrupt.time.count())};
  if (random.below(hooks.period) >= bytes) return;

  // A class's name becomes its descriptor between 'L' and ';'. An array's is that already.
  std::array<std::uint8_t, 512> text{'L'};
  const hotspot::Vm& vm = interrupt.sampler.sources.vm;
  const auto name = interrupt.memory.address_at(argument(0) + vm.layout.klass_name);
  const std::size_t length = hotspot::copy_symbol(interrupt.memory, vm, name.value_or(Address{}),
                                                  std::span(text).subspan(1, text.size() - 2))
                                 .value_or(0);
  text[1 + length] = ';';
  const auto type = text[1] == '[' ? std::span(text).subspan(1, length)
                                   : std::span(text).first(length == 0 ? 0 : length + 2);

  const std::uint64_t weight = std::max(bytes, hooks.period);
  const std::uint64_t count =
      (weight + random.below(std::min<std::uint64_t>(size, UINT32_MAX))) / size;
  send_typed_sample({interrupt.sampler, interrupt.slot, interrupt.scratch, interrupt.memory},
                    {.time = interrupt.time,
                     .weight = weight,
                     .size = size,
                     .count = std::uint32_t(count),
                     .event = Event::alloc},
                    as_text(std::as_bytes(type)));
}

}  // namespace jitsight::sampling
