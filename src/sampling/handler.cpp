#include "sampling/handler.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "hotspot/code_cache.h"
#include "sampling/lookout.h"
#include "sampling/perf_ring.h"
#include "sampling/spans.h"
#include "sampling/waste.h"
#include "sampling/watches.h"
#include "x86/interruption.h"

namespace jitsight::sampling {
namespace {

using namespace std::chrono_literals;
using x86::Interruption;

std::atomic<Sampler*> active_sampler = nullptr;
std::atomic<int> running_handlers = 0;

// Works out what a signal stands for. It may be several ticks, which share one walk.
class Ticks {
 public:
  Ticks(const Visit& visit, Nanos slowest_step)
      : visit_(visit),
        sampler_(visit.sampler),
        slot_(visit.slot),
        slowest_step_(slowest_step),
        interruption_(x86::classify_interruption(visit.memory, visit.context)) {}

  void serve(const siginfo_t& info) {
    if (info.si_code == SI_TIMER) {
      timer_ticks(std::bit_cast<SignalValue>(info.si_value).role, 1 + info.si_overrun);
    } else if (info.si_code != SI_QUEUE) {
      const auto* ticker = std::ranges::find(slot_.tickers, info.si_fd, &Ticker::event);
      if (ticker != slot_.tickers.end()) event_ticks(ticker - slot_.tickers.begin());
    }
    // Signals of one number merge while they wait, so any of them pays what is owed.
    if (slot_.wall.owed != 0) wall_ticks(slot_.wall.owed.exchange(0));
    // Before the search for accesses, which uses the same scratch memory for stacks of its own.
    if (sampler_.counter_count > 0) named_counter_ticks();
    if (sampler_.waste) look_at_accesses(visit_, waste_tick_, object_tick_);
    let_fork_finish();
  }

 private:
  bool came_from_kernel() const { return interruption_ != Interruption::user_code; }

  // The kernel drops an ordinary user's cpu-clock ticks that land in it. A timer's ticks do arrive,
  // on the way out of the kernel, so beside an event the timer counts for those alone.
  void timer_ticks(std::size_t role, std::uint32_t count) {
    if (role != for_cpu) {
      access_tick(role);
    } else if (slot_.tickers[for_cpu].event < 0 || came_from_kernel()) {
      send(Event::cpu, count, came_from_kernel());
    }
  }

  void access_tick(std::size_t role) {
    (role == for_objects ? object_tick_.is_due : waste_tick_.is_due) = true;
  }

  void event_ticks(std::size_t role) {
    if (role >= for_counter) return;
    if (role >= for_new_tlab) return sample_tlab_hook(visit_, *sampler_.tlab_hooks);
    void* ring = slot_.tickers[role].ring;
    if (!ring) {
      role == for_cpu ? void(send(Event::cpu, 1, false)) : access_tick(role);
      return;
    }
    PerfRing(ring).read(visit_.scratch.kernel_record, [&](perf_event_header record, auto words) {
      role == for_cpu ? cpu_record(record, words) : counter_record(role, record, words);
    });
  }

  // A long system call collects many ticks, each with its own kernel frames.
  void cpu_record(perf_event_header record, std::span<std::uint64_t> words) {
    if (record.type == PERF_RECORD_LOST && words.size() >= 2) {
      sampler_.counters.lost[raw(Event::cpu)] += words[1];
    } else if (record.type == PERF_RECORD_SAMPLE && !words.empty()) {
      send_with_chain(Event::cpu, 1, record, words.subspan(1));
    }
  }

  void send_with_chain(Event event, std::uint32_t weight, perf_event_header record,
                       std::span<std::uint64_t> chain) {
    if (!chain.empty() && chain.front() == PERF_CONTEXT_KERNEL) chain = chain.subspan(1);
    // All but the first are return addresses, which may lie just past their function.
    for (std::size_t i = 1; i < chain.size(); ++i) --chain[i];
    const bool in_kernel = (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    send(event, weight, in_kernel, std::as_bytes(chain));
  }

  // Signals merge, so any of them empties every ring. What is there after that, the handler itself
  // has caused.
  void named_counter_ticks() {
    const auto tickers = std::span(slot_.tickers).subspan(for_counter, sampler_.counter_count);
    for (std::size_t i = 0; i < tickers.size(); ++i) {
      if (tickers[i].ring) named_counter_ticks(i, tickers[i]);
    }
    for (const Ticker& ticker : tickers) {
      if (ticker.ring) PerfRing(ticker.ring).read({}, [](perf_event_header, auto) {});
    }
  }

  // A sample holds the instruction's address, the number of kernel frames, and those.
  void named_counter_ticks(std::size_t index, Ticker& ticker) {
    const auto event = Event(raw(Event::counter) + index);
    std::uint32_t taken = 0;
    PerfRing(ticker.ring)
        .read(visit_.scratch.kernel_record, [&](perf_event_header record, auto words) {
          if (words.size() < 2) return;
          if (record.type == PERF_RECORD_LOST)
            sampler_.counters.lost[raw(event)] += words[1] * ticker.pace.stride;
          if (record.type != PERF_RECORD_SAMPLE) return;
          ++taken;
          const bool moved = sampler_.is_precise[index] && move_leaf_to({words[0]});
          send_with_chain(event, ticker.pace.stride, record, words.subspan(2));
          if (moved) stack_.reset();
        });
    if (taken == 0 || !ticker.pace.note(taken, visit_.time)) return;
    // A running software event would take a sample at once.
    ::ioctl(ticker.event, PERF_EVENT_IOC_DISABLE, 0);
    start_full_periods(ticker, sampler_.periods[for_counter + index] * ticker.pace.stride);
  }

  // The signal comes some instructions after the one that a precise counter names. The callers are
  // known only if both are in one compiled method.
  bool move_leaf_to(Address instruction) {
    const hotspot::Vm& vm = sampler_.sources.vm;
    const Address pc = x86::Registers(visit_.context).pc;
    if (instruction == pc || !vm.code.contains(pc) || !vm.code.contains(instruction) ||
        stack().empty() || stack().front().kind() != FrameWord::Kind::site) {
      return false;
    }
    const auto running = hotspot::find_blob(visit_.memory, vm, pc),
               named = hotspot::find_blob(visit_.memory, vm, instruction);
    if (!running || !named || running->header != named->header) return false;
    const auto site = Catalog(visit_.memory, sampler_.sources, visit_.scratch.catalog)
                          .site(instruction, Arrival::interrupted);
    if (!site || !site->is_method) return false;
    visit_.scratch.frames.front() = FrameWord(FrameWord::Kind::site, raw(site->id));
    return true;
  }

  // The instruction, the address that it touched, and perhaps where the data came from.
  void counter_record(std::size_t role, perf_event_header record,
                      std::span<const std::uint64_t> words) {
    if (record.type != PERF_RECORD_SAMPLE || words.size() < 2 ||
        !sampler_.waste->heap.bounds.contains({words[1]}))
      return;
    if (role != for_objects) {
      waste_tick_ = {.is_due = true, .instruction = {words[0]}};
    } else if (words.size() < 3 || is_first_level_miss(words[2])) {
      object_tick_ = {.is_due = true, .instruction = {words[0]}, .address = {words[1]}};
    }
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
      for (const Ticker& ticker : slot_.tickers) {
        if (ticker.event >= 0) ::ioctl(ticker.event, PERF_EVENT_IOC_DISABLE, 0);
        if (ticker.timer >= 0) ::syscall(SYS_timer_settime, ticker.timer, 0, &never, nullptr);
      }
      slot_.paused = true;
      sampler_.sources.ring.wake();
    }
  }

  // A walk that outlasts the interval would set off the next, and the thread would never get on.
  // The bound keeps time in which the thread was preempted from counting.
  void rest_after_long_walk(std::size_t frames) {
    const Nanos at_most = slowest_step_ * std::int64_t(frames),
                long_walk = sampler_.shortest_interval / 4;
    if (at_most < long_walk) return;
    const Nanos end = now(), taken = std::min(end - visit_.time, at_most);
    if (taken >= long_walk) slot_.quiet_until = end + taken;
  }

  // Empty if there is to be no sample.
  std::span<const FrameWord> stack() {
    if (stack_) return *stack_;
    stack_ = visit_.time < slot_.quiet_until ? std::span<const FrameWord>{}
                                             : visit_.take_stack(Arrival::interrupted);
    rest_after_long_walk(stack_->size());
    return *stack_;
  }

  bool send(Event event, std::uint32_t weight, bool in_kernel, Bytes kernel_frames = {}) {
    const Address thread = slot_.java_thread;
    const SampleMessage sample{
        .time = visit_.time,
        .thread = slot_.id,
        .weight = weight,
        .slot = visit_.slot_index(),
        .event = event,
        .state = thread ? hotspot::thread_state(visit_.memory, sampler_.sources.vm, thread)
                        : hotspot::ThreadState::none,
        .waiting = event == Event::wall && interruption_ == Interruption::waiting_call,
        .in_kernel = in_kernel,
        .on_monitor = event == Event::wall && thread && sampler_.monitors &&
                      sampler_.monitors->pending(visit_.memory, thread),
        .span = spans.sample(visit_.memory, sampler_.sources.vm, thread)};
    const bool sent = !stack().empty() && sampler_.sources.ring.write(
                                              MessageKind::sample, {bytes_of(sample), kernel_frames,
                                                                    std::as_bytes(stack())});
    slot_.sampled.store(true, std::memory_order_relaxed);
    if (!sent) sampler_.counters.lost[raw(event)] += weight;
    return sent;
  }

  const Visit& visit_;
  Sampler& sampler_;
  ThreadSlot& slot_;
  const Nanos slowest_step_;
  const Interruption interruption_;
  std::optional<std::span<const FrameWord>> stack_;
  WasteTick waste_tick_;
  ObjectTick object_tick_;
};

// Null for a signal that someone else sent, or that was meant for an earlier user of the slot.
ThreadSlot* slot_for(Sampler& sampler, const siginfo_t& info) {
  std::size_t index = max_threads;
  if (info.si_code == SI_TIMER || info.si_code == SI_QUEUE) {
    const auto value = std::bit_cast<SignalValue>(info.si_value);
    if (value.tag == SignalValue::ours) index = value.slot;
  } else if ((info.si_code == POLL_IN || info.si_code == POLL_HUP) &&
             std::size_t(info.si_fd) < sampler.slot_of_descriptor.size()) {
    index = sampler.slot_of_descriptor[info.si_fd];
  }
  if (index >= sampler.slots.size()) return nullptr;
  // Asking the kernel which thread this is takes as long as a short walk, so it is done once.
  ThreadSlot& slot = sampler.slots[index];
  const void* self = __builtin_thread_pointer();
  if (slot.tid == 0 || (slot.thread_pointer != self && slot.tid != ::syscall(SYS_gettid)))
    return nullptr;
  slot.thread_pointer = self;
  return &slot;
}

// The deepest calls of a visit take about 7 KiB.
constexpr std::size_t visit_stack_bytes = 10 << 10;

// On a stack that the thread has set aside for signals, a fault would need a second signal frame.
enum class Room : std::uint8_t { none, for_visit, for_fault };

Room room_on_stack(const ucontext_t& context) {
  const std::size_t size = context.uc_stack.ss_size,
                    left = Address::of(__builtin_frame_address(0)) -
                           Address::of(context.uc_stack.ss_sp);
  if (left >= size || left >= visit_stack_bytes + (size - left)) return Room::for_fault;
  return left >= visit_stack_bytes ? Room::for_visit : Room::none;
}

void lose_ticks(Sampler& sampler, ThreadSlot& slot, const siginfo_t& info) {
  const Ticker& cpu = slot.tickers[for_cpu];
  auto& lost = sampler.counters.lost;
  lost[raw(Event::wall)] += slot.wall.owed.exchange(0);
  if (cpu.ring) {
    PerfRing(cpu.ring).read({}, [&](perf_event_header, auto) { ++lost[raw(Event::cpu)]; });
  } else if (info.si_code == SI_TIMER) {
    const bool is_cpu = cpu.event < 0 && std::bit_cast<SignalValue>(info.si_value).role == for_cpu;
    if (is_cpu) lost[raw(Event::cpu)] += 1 + info.si_overrun;
  } else if (info.si_code != SI_QUEUE && info.si_fd == cpu.event) {
    ++lost[raw(Event::cpu)];
  }
}

// For the running thread's own CPU clock, which moves between any two reads unless it has stopped.
bool has_stopped_itself(const Ticker& clock) {
  std::uint64_t first = 0, second = 0;
  return ::syscall(SYS_read, clock.event, &first, sizeof first) > 0 &&
         first >= clock.first_period &&
         ::syscall(SYS_read, clock.event, &second, sizeof second) > 0 && second == first;
}

// An event stops itself at its first tick, so it is started again even if that tick is lost, or its
// signal has merged with another.
void end_first_periods(const Sampler& sampler, ThreadSlot& slot, const siginfo_t& info) {
  const bool from_event = info.si_code != SI_TIMER && info.si_code != SI_QUEUE;
  for (std::size_t role = for_cpu; role <= for_objects; ++role) {
    Ticker& ticker = slot.tickers[role];
    if (!ticker.in_first_period) continue;
    const bool ticked = (from_event && info.si_fd == ticker.event) ||
                        (ticker.ring ? PerfRing(ticker.ring).has_records()
                                     : !slot.paused && has_stopped_itself(ticker));
    if (ticked && ticker.in_first_period.exchange(false))
      start_full_periods(ticker, sampler.periods[role]);
  }
}

void visit(Sampler& sampler, const siginfo_t& info, const ucontext_t& context, Nanos time) {
  ThreadSlot* slot = slot_for(sampler, info);
  if (!slot) return;
  end_first_periods(sampler, *slot, info);
  const Room room = room_on_stack(context);
  if (room == Room::none) return lose_ticks(sampler, *slot, info);
  const auto index = claim_bit(sampler.scratches_in_use);
  if (!index) {
    // Ticks in a perf ring and owed wall ticks wait for the next signal.
    const Ticker& cpu = slot->tickers[for_cpu];
    if (info.si_code != SI_QUEUE && !cpu.ring && (cpu.event >= 0 || cpu.timer >= 0)) {
      ++sampler.counters.lost[raw(Event::cpu)];
    }
    return;
  }

  look_out(sampler, time);
  // A fault whose signal is blocked ends the process, whatever the handler.
  constexpr unsigned long faults = 1UL << (SIGSEGV - 1) | 1UL << (SIGBUS - 1);
  Scratch& scratch = sampler.scratches[*index];
  if (sampler.may_fault && room == Room::for_fault && (context.uc_sigmask.__val[0] & faults) == 0) {
    Ticks({sampler, *slot, scratch, GuardedMemory(), context, time}, 500ns).serve(info);
  } else {
    Ticks({sampler, *slot, scratch, KernelMemory(scratch.lines), context, time}, 50us).serve(info);
  }
  sampler.scratches_in_use &= ~(std::uint64_t{1} << *index);
}

}  // namespace

void activate(Sampler* sampler) noexcept {
  active_sampler = sampler;
  while (!sampler && running_handlers != 0) ::syscall(SYS_sched_yield);
}

SamplerLease::SamplerLease() noexcept {
  if (!active_sampler) return;
  ++running_handlers;
  if (sampler = active_sampler; !sampler) --running_handlers;
}

SamplerLease::~SamplerLease() {
  if (sampler) --running_handlers;
}

void handle_signal(int, siginfo_t* info, void* context) noexcept {
  const Nanos start = now();
  const int interrupted_errno = errno;
  const SamplerLease lease;
  if (Sampler* sampler = lease.sampler) {
    // With watchpoints the handler makes system calls, at which the thread is often preempted.
    const clockid_t clock = sampler->waste ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    const Nanos clock_at_start = sampler->waste ? read_clock(clock) : start;
    visit(*sampler, *info, *static_cast<ucontext_t*>(context), start);
    sampler->counters.signals.fetch_add(1, std::memory_order_relaxed);
    sampler->counters.handler_nanos.fetch_add((read_clock(clock) - clock_at_start).count(),
                                              std::memory_order_relaxed);
  }
  errno = interrupted_errno;
}

}  // namespace jitsight::sampling
