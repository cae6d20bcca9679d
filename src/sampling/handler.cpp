#include "sampling/handler.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "sampling/perf_ring.h"
#include "sampling/walker.h"
#include "x86/interruption.h"

namespace jitsight::sampling {
namespace {

using namespace std::chrono_literals;
using x86::Interruption;

std::atomic<Sampler*> active_sampler = nullptr;
std::atomic<int> running_handlers = 0;

// Lends the lowest free one, which is the likeliest to be in the processor's cache.
class ScratchLoan {
 public:
  explicit ScratchLoan(Sampler& sampler) : sampler_(sampler) {
    for (std::uint64_t used = 0; used != ~std::uint64_t{0} && bit_ == 0;) {
      const std::uint64_t lowest_free = ~used & (used + 1);
      if (sampler.scratches_in_use.compare_exchange_weak(used, used | lowest_free))
        bit_ = lowest_free;
    }
  }
  ScratchLoan(const ScratchLoan&) = delete;
  ~ScratchLoan() { sampler_.scratches_in_use &= ~bit_; }

  Scratch* get() const { return bit_ ? &sampler_.scratches[std::countr_zero(bit_)] : nullptr; }

 private:
  Sampler& sampler_;
  std::uint64_t bit_ = 0;
};

// One signal on one thread. It may stand for several ticks, which share one walk.
class Visit {
 public:
  Visit(Sampler& sampler, ThreadSlot& slot, Scratch& scratch, const Memory& memory,
        const ucontext_t& context, Nanos time, Nanos slowest_step)
      : sampler_(sampler),
        slot_(slot),
        scratch_(scratch),
        memory_(memory),
        context_(context),
        time_(time),
        slowest_step_(slowest_step),
        interruption_(x86::classify_interruption(memory, context)) {}

  void run(const siginfo_t& info) {
    if (info.si_code == SI_TIMER) {
      timer_ticks(1 + info.si_overrun);
    } else if (info.si_code != SI_QUEUE) {
      event_ticks();
    }
    // Signals of one number merge while they wait, so any of them pays what is owed.
    if (slot_.wall.owed != 0) wall_ticks(slot_.wall.owed.exchange(0));
    let_fork_finish();
  }

 private:
  bool came_from_kernel() const { return interruption_ != Interruption::user_code; }

  // The kernel drops an ordinary user's cpu-clock ticks that land in it. A timer's ticks do arrive,
  // on the way out of the kernel, so beside an event the timer counts for those alone.
  void timer_ticks(std::uint32_t count) {
    if (slot_.cpu.event < 0 || came_from_kernel()) send(Event::cpu, count, came_from_kernel());
  }

  void event_ticks() {
    auto& cpu = slot_.cpu;
    if (std::exchange(cpu.in_first_period, false)) {
      const std::uint64_t period = sampler_.cpu_interval.count();
      ::ioctl(cpu.event, PERF_EVENT_IOC_PERIOD, &period);
      ::ioctl(cpu.event, PERF_EVENT_IOC_ENABLE, 0);
    }
    if (!cpu.ring) return void(send(Event::cpu, 1, false));

    // A long system call collects many ticks, each with its own kernel frames.
    PerfRing(cpu.ring).read(scratch_.kernel_record, [&](perf_event_header record, auto words) {
      if (record.type == PERF_RECORD_LOST && words.size() >= 2) {
        sampler_.counters.lost[raw(Event::cpu)] += words[1];
      } else if (record.type == PERF_RECORD_SAMPLE && !words.empty()) {
        auto chain = words.subspan(1);
        if (!chain.empty() && chain.front() == PERF_CONTEXT_KERNEL) chain = chain.subspan(1);
        // All but the first are return addresses, which may lie just past their function.
        for (std::size_t i = 1; i < chain.size(); ++i) --chain[i];
        const bool in_kernel =
            (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
        send(Event::cpu, 1, in_kernel, std::as_bytes(chain));
      }
    });
  }

  void wall_ticks(std::uint32_t count) {
    const bool waiting = interruption_ == Interruption::waiting_call;
    rusage usage{};
    if (send(Event::wall, count, came_from_kernel() && !waiting) && waiting &&
        ::getrusage(RUSAGE_THREAD, &usage) == 0) {
      slot_.wall.sleeps = usage.ru_nvcsw;
    }
  }

  // Before Linux 4.19 any signal restarts a fork, so a slow one would never finish.
  void let_fork_finish() {
    if (interruption_ != Interruption::restarted_fork) {
      if (slot_.fork_restarts != 0) slot_.fork_restarts = 0;
    } else if (++slot_.fork_restarts >= 3) {
      const itimerspec never{};
      if (slot_.cpu.event >= 0) ::ioctl(slot_.cpu.event, PERF_EVENT_IOC_DISABLE, 0);
      if (slot_.cpu.timer >= 0) ::syscall(SYS_timer_settime, slot_.cpu.timer, 0, &never, nullptr);
      slot_.paused = true;
    }
  }

  // A walk that outlasts the interval would set off the next, and the thread would never get on.
  // The bound keeps time in which the thread was preempted from counting.
  void rest_after_long_walk(std::size_t frames) {
    const Nanos at_most = slowest_step_ * std::int64_t(frames),
                long_walk = sampler_.shortest_interval / 4;
    if (at_most < long_walk) return;
    const Nanos end = now(), taken = std::min(end - time_, at_most);
    if (taken >= long_walk) slot_.quiet_until = end + taken;
  }

  // Empty if there is to be no sample.
  std::span<const FrameWord> stack() {
    if (stack_) return *stack_;
    stack_.emplace();
    if (time_ < slot_.quiet_until) return *stack_;
    Catalog catalog(memory_, sampler_.sources, scratch_.catalog);
    const auto frames = walk(memory_, catalog, {x86::Registers(context_), slot_.java_thread},
                             std::span(scratch_.frames).first(sampler_.depth + 1));
    rest_after_long_walk(frames.size());
    if (!catalog.ran_out_of_room()) stack_ = frames;
    return *stack_;
  }

  bool send(Event event, std::uint32_t weight, bool in_kernel, Bytes kernel_frames = {}) {
    const Address thread = slot_.java_thread;
    const SampleMessage sample{
        .time = time_,
        .thread = slot_.id,
        .weight = weight,
        .slot = SlotIndex(&slot_ - sampler_.slots.data()),
        .event = event,
        .state = thread ? hotspot::thread_state(memory_, sampler_.sources.vm, thread)
                        : hotspot::ThreadState::none,
        .waiting = event == Event::wall && interruption_ == Interruption::waiting_call,
        .in_kernel = in_kernel};
    const bool sent = !stack().empty() && sampler_.sources.ring.write(
                                              MessageKind::sample, {bytes_of(sample), kernel_frames,
                                                                    std::as_bytes(stack())});
    slot_.sampled.store(true, std::memory_order_relaxed);
    if (!sent) sampler_.counters.lost[raw(event)] += weight;
    return sent;
  }

  Sampler& sampler_;
  ThreadSlot& slot_;
  Scratch& scratch_;
  const Memory& memory_;
  const ucontext_t& context_;
  const Nanos time_, slowest_step_;
  const Interruption interruption_;
  std::optional<std::span<const FrameWord>> stack_;
};

// Null for a signal that someone else sent, or that was meant for an earlier user of the slot.
ThreadSlot* slot_for(Sampler& sampler, const siginfo_t& info) {
  std::uint64_t index = max_threads;
  if (info.si_code == SI_TIMER || info.si_code == SI_QUEUE) {
    index = reinterpret_cast<std::uint64_t>(info.si_value.sival_ptr) ^ signal_tag;
  } else if ((info.si_code == POLL_IN || info.si_code == POLL_HUP) &&
             std::size_t(info.si_fd) < sampler.slot_of_descriptor.size()) {
    index = sampler.slot_of_descriptor[info.si_fd];
    if (sampler.slots[index].cpu.event != info.si_fd) return nullptr;
  }
  if (index >= sampler.slots.size() || sampler.slots[index].tid != ::syscall(SYS_gettid))
    return nullptr;
  return &sampler.slots[index];
}

void visit(Sampler& sampler, const siginfo_t& info, const ucontext_t& context, Nanos time) {
  ThreadSlot* slot = slot_for(sampler, info);
  if (!slot) return;
  const ScratchLoan loan(sampler);
  Scratch* scratch = loan.get();
  if (!scratch) {
    // Ticks in a perf ring and owed wall ticks wait for the next signal.
    if (info.si_code != SI_QUEUE && !slot->cpu.ring) ++sampler.counters.lost[raw(Event::cpu)];
    return;
  }

  // A fault whose signal is blocked ends the process, whatever the handler.
  constexpr unsigned long faults = 1UL << (SIGSEGV - 1) | 1UL << (SIGBUS - 1);
  if (sampler.may_fault && (context.uc_sigmask.__val[0] & faults) == 0) {
    Visit(sampler, *slot, *scratch, GuardedMemory(), context, time, 500ns).run(info);
  } else {
    Visit(sampler, *slot, *scratch, KernelMemory(scratch->lines), context, time, 50us).run(info);
  }
}

}  // namespace

void activate(Sampler* sampler) noexcept {
  active_sampler = sampler;
  while (!sampler && running_handlers != 0) ::syscall(SYS_sched_yield);
}

void handle_signal(int, siginfo_t* info, void* context) noexcept {
  if (!active_sampler) return;
  const Nanos start = now();
  const int interrupted_errno = errno;
  ++running_handlers;
  if (Sampler* sampler = active_sampler) {
    visit(*sampler, *info, *static_cast<ucontext_t*>(context), start);
    sampler->counters.signals.fetch_add(1, std::memory_order_relaxed);
    sampler->counters.handler_nanos.fetch_add((now() - start).count(), std::memory_order_relaxed);
  }
  --running_handlers;
  errno = interrupted_errno;
}

}  // namespace jitsight::sampling
