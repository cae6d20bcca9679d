#include "arch/dry_run.h"

namespace jitsight::arch {
namespace {

// System V ABI. HotSpot's barrier stubs preserve more, but nothing here relies on that.
constexpr RegSet caller_saved = bit(Reg::rax) | bit(Reg::rcx) | bit(Reg::rdx) | bit(Reg::rsi) |
                                bit(Reg::rdi) | bit(Reg::r8) | bit(Reg::r9) | bit(Reg::r10) |
                                bit(Reg::r11);

}  // namespace

const DryRun::Store* DryRun::find_store(Address address) const noexcept {
  for (std::size_t i = store_count_; i-- > 0;) {
    if (stores_[i].address == address) return &stores_[i];
  }
  return nullptr;
}

std::optional<Address> DryRun::load(Address address) const noexcept {
  if (const Store* stored = find_store(address)) {
    return stored->value ? std::optional(stored->value) : std::nullopt;
  }
  return memory_.address_at(address);
}

void DryRun::store(std::optional<Address> address, std::optional<Address> value) noexcept {
  if (!address) return;
  // A full log keeps the earliest stores: those are the saved registers that the exit needs.
  const Store* earlier = find_store(*address);
  if (!earlier && store_count_ == stores_.size()) return;
  const std::size_t slot = earlier ? earlier - stores_.data() : store_count_++;
  stores_[slot] = {*address, value.value_or(Address{})};
}

std::optional<Address> DryRun::plus(Reg base, std::int64_t offset) const noexcept {
  const auto value = registers_.get(base);
  if (!value) return std::nullopt;
  return *value + offset;
}

std::optional<Address> DryRun::pop() noexcept {
  const auto sp = registers_.get(Reg::rsp);
  registers_.set(Reg::rsp, plus(Reg::rsp, 8));
  return sp ? load(*sp) : std::nullopt;
}

void DryRun::move_data(const StackEffect& effect) noexcept {
  switch (effect.op) {
    case Op::push: {
      const auto value = registers_.get(effect.reg);
      registers_.set(Reg::rsp, plus(Reg::rsp, -8));
      store(registers_.get(Reg::rsp), value);
      break;
    }
    case Op::pop: registers_.set(effect.reg, pop()); break;
    case Op::leave:
      registers_.set(Reg::rsp, registers_.get(Reg::rbp));
      registers_.set(Reg::rbp, pop());
      break;
    case Op::load_address:
      registers_.set(effect.reg, effect.base == Reg::none ? Address{std::uint64_t(effect.value)}
                                                          : plus(effect.base, effect.value));
      break;
    case Op::mask:
      if (const auto value = registers_.get(effect.reg)) {
        registers_.set(effect.reg, Address{value->value & std::uint64_t(effect.value)});
      }
      break;
    default: {
      // Only the stack and HotSpot's thread (r15) can hold what the exit needs. Following other
      // pointers down an arbitrary path would fault all the time.
      const bool matters =
          effect.base == Reg::rsp || effect.base == Reg::r15 ||
          (effect.base == Reg::rbp &&
           plus(Reg::rbp, 0) >= start_.get(Reg::rsp).value_or(Address{}).plus_words(-64));
      const auto address = matters ? plus(effect.base, effect.value) : std::nullopt;
      if (effect.op == Op::store) {
        store(address, registers_.get(effect.reg));
      } else {
        registers_.set(effect.reg, address ? load(*address) : std::nullopt);
      }
    }
  }
}

DryRun::Event DryRun::jump(std::optional<Address> target) noexcept {
  registers_.pc = target.value_or(Address{});
  return target && code_.contains(*target) ? Event::stepped : Event::left;
}

DryRun::Event DryRun::branch(Address at, Address target) noexcept {
  if (decided_ == planned_) {
    if (planned_ == branches_.size()) return Event::stuck;
    // Fall through at first. Coming back means a loop, which the other way may leave.
    Branch decision{.pc = std::uint32_t(at.value), .taken = false, .settled = false};
    for (std::size_t i = 0; i < decided_; ++i) {
      if (branches_[i].pc != decision.pc) continue;
      if (decision.settled) return try_another_path();
      decision.taken = !branches_[i].taken;
      decision.settled = true;
    }
    branches_[planned_++] = decision;
  }
  return branches_[decided_++].taken ? jump(target) : Event::stepped;
}

DryRun::Event DryRun::try_another_path() noexcept {
  while (planned_ > 0 && branches_[planned_ - 1].settled) --planned_;
  if (planned_ == 0 || attempts_left_-- == 0) return Event::stuck;
  Branch& last = branches_[planned_ - 1];
  last.taken = !last.taken;
  last.settled = true;
  registers_ = start_;
  moved_sp_ = false;
  restarted_ = true;
  store_count_ = decided_ = 0;
  return Event::stepped;
}

DryRun::Event DryRun::step() noexcept {
  const auto sp = registers_.get(Reg::rsp);
  const std::size_t decided = decided_;
  restarted_ = false;
  const Event event = execute();
  const bool moved = !restarted_ && sp != registers_.get(Reg::rsp);
  moved_sp_ |= moved;
  if (moved || restarted_ || event == Event::called) {
    calm_steps_ = calm_branches_ = 0;
  } else if (decided_ != decided && calm_branches_++ == 0) {
    calm_steps_ = 0;
  } else {
    ++calm_steps_;
  }
  return event;
}

DryRun::Event DryRun::execute() noexcept {
  const Address at = registers_.pc;
  const StackEffect effect = effect_of(reader_.at(at));
  const Address next = at + effect.length;
  registers_.pc = next;
  registers_.forget(effect.clobbers);
  jumped_directly_ = effect.op != Op::jump_indirect;
  switch (effect.op) {
    case Op::other: return Event::stepped;
    case Op::invalid: return try_another_path();
    case Op::jump: return jump(next + effect.value);
    case Op::jump_indirect: return jump(registers_.get(effect.reg));
    case Op::branch: return branch(at, next + effect.value);
    case Op::ret: registers_.pc = pop().value_or(Address{}); return Event::returned;
    case Op::call:
      // A call of the next instruction only pushes the pc.
      if (effect.value == 0) {
        registers_.set(Reg::rsp, plus(Reg::rsp, -8));
        store(registers_.get(Reg::rsp), next);
        return Event::stepped;
      }
      [[fallthrough]];
    case Op::call_indirect: registers_.forget(caller_saved); return Event::called;
    default: move_data(effect); return Event::stepped;
  }
}

DryRun::Event DryRun::finish(int limit) noexcept {
  while (limit-- > 0) {
    const Event event = step();
    if (event != Event::stepped && event != Event::called) return event;
  }
  return Event::stuck;
}

std::optional<Frame> DryRun::caller_after_tail_jump() const noexcept {
  const Frame here = registers_.frame();
  const auto pc = here.sp ? load(here.sp) : std::nullopt;
  if (!pc) return std::nullopt;
  return Frame{.pc = *pc, .sp = here.sp.plus_words(1), .fp = here.fp};
}

}  // namespace jitsight::arch
