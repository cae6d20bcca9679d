#include "native/step.h"
#include "arch/dry_run.h"

namespace jitsight::native {

using arch::Frame;
using arch::Reg;

std::optional<Frame> step_by_rule(const Memory& memory, Rule rule,
                                  const arch::Registers& at) noexcept {
  const auto base = at.get(rule.base);
  if (!base || !*base) return std::nullopt;
  const Frame frame = at.frame();
  Reader reader(memory);
  Frame caller{.pc = {}, .sp = *base + rule.cfa_offset, .fp = frame.fp};
  if (rule.kind == Rule::Kind::realigned) {
    caller.sp = reader.address_at(caller.sp);
    caller.fp = reader.address_at(frame.fp);
  } else if (rule.fp_slot != 0) {
    // After an epilogue's pop the rule still names the slot, which the red zone protects.
    caller.fp = reader.address_at(caller.sp.plus_words(rule.fp_slot));
  }
  if (caller.sp <= frame.sp) return std::nullopt;
  caller.pc = reader.address_at(caller.sp.plus_words(-1));
  return reader.ok() ? std::optional(caller) : std::nullopt;
}

std::optional<Frame> step_by_code(const Memory& memory, AddressRange code,
                                  const arch::Registers& at) noexcept {
  constexpr int limit = 1000;
  arch::DryRun run(memory, at, code);
  const auto end = run.finish(limit);
  std::optional<Frame> caller;
  if (end == arch::DryRun::Event::returned) caller = run.registers().frame();
  if (end == arch::DryRun::Event::left) caller = run.caller_after_tail_jump();
  if (!caller || caller->sp <= at.frame().sp || !arch::follows_call(memory, caller->pc)) {
    return std::nullopt;
  }
  return caller;
}

std::optional<Address> find_frame_pointer(const Memory& memory, AddressRange code, Address function,
                                          Address sp) noexcept {
  using Event = arch::DryRun::Event;
  constexpr int limit = 300;
  // At a function's start the stack is one word short of aligned.
  arch::DryRun run(memory, arch::Registers(Frame{function, sp.plus_words(-1), {}}), code);
  for (int steps = 0; steps < limit; ++steps) {
    Event event = run.step();
    if (event == Event::returned || event == Event::left) event = run.try_another_path();
    if (event == Event::stuck) break;
    if (event != Event::called) continue;
    const Frame at_call = run.registers().frame();
    if (at_call.fp != sp.plus_words(-2) || !at_call.sp) break;
    // The function may have moved its stack pointer since, as alloca does.
    const Address fp = sp + (at_call.fp - at_call.sp);
    const auto caller = memory.address_at(fp.plus_words(1));
    if (caller && arch::follows_call(memory, *caller)) return fp;
    break;
  }
  return std::nullopt;
}

std::optional<arch::Registers> step_over_signal(const Memory& memory, Address sp) noexcept {
  const Address saved = sp + offsetof(ucontext_t, uc_mcontext.gregs);
  Reader reader(memory);
  arch::Registers registers;
  registers.pc = reader.address_at(saved.plus_words(REG_RIP));
  for (std::size_t i = 0; i < arch::context_slots.size(); ++i) {
    registers.set(Reg(i), reader.address_at(saved.plus_words(arch::context_slots[i])));
  }
  return reader.ok() ? std::optional(registers) : std::nullopt;
}

}  // namespace jitsight::native
