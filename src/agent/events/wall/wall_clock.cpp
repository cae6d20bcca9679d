#include "agent/events/wall/wall_clock.h"

#include "agent/events/lock/awaited_lock.h"
#include "agent/events/spans/spans.h"
#include "agent/signal/interrupt.h"
#include "agent/signal/thread_name.h"
#include "agent/signal/thread_sample.h"

namespace jitsight::sampling {
namespace {

using namespace std::chrono_literals;

Nanos cpu_time_of(const ThreadSlot& slot) { return read_clock(cpu_clock_of(slot.tid)); }

// Empty if only the thread itself could tell where it is.
std::optional<std::pair<arch::Frame, Arrival>> start_of_walk(const Sampler& sampler,
                                                             const ThreadSlot& slot,
                                                             const Memory& memory,
                                                             const TaskState& task) {
  if (task.frame) return std::pair(*task.frame, Arrival::interrupted);
  const Address thread = slot.java_thread;
  const hotspot::Vm& vm = sampler.sources.vm;
  // A blocked thread that is not asleep is on its way into a wait, or out of one and has no CPU
  // yet.
  if (!thread || (!task.is_asleep && !task.is_starved &&
                  hotspot::thread_state(memory, vm, thread) != hotspot::ThreadState::blocked))
    return std::nullopt;
  const auto anchor = hotspot::read_anchor(memory, vm, thread + vm.layout.thread.anchor);
  return anchor ? std::optional(std::pair(*anchor, Arrival::from_anchor)) : std::nullopt;
}

}  // namespace

WallClock::Thread& WallClock::thread_of(const ThreadSlot& slot) {
  const std::size_t index = sampler_.index_of(slot);
  if (index >= threads_.size()) threads_.resize(index + 1);
  return threads_[index];
}

WallClock::Whereabouts WallClock::whereabouts_of(const ThreadSlot& slot,
                                                 const Memory& memory) const {
  const Address thread = slot.java_thread;
  if (!thread) return {};
  const hotspot::Vm& vm = sampler_.sources.vm;
  const Address anchor = thread + vm.layout.thread.anchor;
  Reader reader(memory);
  return {hotspot::thread_state(memory, vm, thread),
          reader.address_at(anchor + vm.layout.anchor.sp),
          reader.address_at(anchor + vm.layout.anchor.pc)};
}

// Thousands of sleepers do not fit in the cache, and waiting for each was most of a tick.
void WallClock::prefetch_after(const ThreadSlot& slot) const {
  constexpr std::size_t ahead = 8;
  const std::size_t index = sampler_.index_of(slot) + ahead;
  if (index >= sampler_.slots_used) return;
  const Address thread = sampler_.slots[index].java_thread;
  const auto& layout = sampler_.sources.vm.layout.thread;
  for (const auto field : {layout.state, layout.anchor})
    __builtin_prefetch(std::bit_cast<const void*>((thread + field).value));
}

// Its CPU time alone can hide a short run, since time that a hypervisor takes is left out of it.
bool WallClock::seems_in_place(const ThreadSlot& slot, const Look& look) const {
  return !sampler_.may_fault || whereabouts_of(slot, GuardedMemory()) == look.whereabouts;
}

bool WallClock::stands_still(const ThreadSlot& slot) {
  const Look& look = look_at(slot);
  return look.is_repeatable && cpu_time_of(slot) == look.cpu_time && seems_in_place(slot, look);
}

void WallClock::tick(ThreadSlot& slot, std::uint32_t count, Nanos time) {
  prefetch_after(slot);
  Look& look = look_at(slot);
  const bool may_repeat = look.is_repeatable && seems_in_place(slot, look);
  if (may_repeat && look.ticks_to_skip > 0) {
    --look.ticks_to_skip;
    return repeat(slot, count, time);
  }
  // To open an event costs several times as much as to use it again.
  if (slot.wall.owed.load().all() == 0 && time - thread_of(slot).in_call_at > 3 * interval_)
    tickers_.end_wall_request(slot);

  const Nanos cpu_time = cpu_time_of(slot);
  if (cpu_time == 0ns) return;  // It has ended, or has yet to run.
  if (may_repeat && cpu_time == look.cpu_time) {
    // A long sleeper's clock is read less often, where there are so many threads that it matters.
    // A Java thread can then only be missed between two waits at the same depth and the same call.
    constexpr std::size_t share_of_sleep = 16, threads_for_each_skip = 256;
    look.ticks_to_skip = std::min(look.ticks_unmoved / share_of_sleep,
                                  sampler_.known_threads / threads_for_each_skip);
    return repeat(slot, count, time);
  }
  const bool has_moved = cpu_time != look.cpu_time || look.is_repeatable;
  const bool has_hardly_run = cpu_time - look.cpu_time < count * interval_ / 10;
  if (has_moved) note_move(slot, time, cpu_time);
  look = {.cpu_time = cpu_time};

  // A thread that was asleep and has moved is tried again, or the shortest sleeps would count as
  // running.
  constexpr int most_tries = 8;
  TaskState task = read_task_state(slot.tid);
  const bool was_asleep = task.is_asleep;
  for (int tries = 0; was_asleep && tries < most_tries; ++tries) {
    if (task.is_asleep && sample_from_outside(slot, task, {count})) return;
    look.cpu_time = cpu_time_of(slot);
    task = read_task_state(slot.tid);
  }
  RunQueueAccount& run_queue = thread_of(slot).run_queue;
  const std::uint32_t queued = was_asleep || task.is_stalled ? 0
                               : has_moved                   ? run_queue.divide(count)
                                                             : count;
  if (!has_moved) run_queue.note_unmoved(time, queued);
  const OwedTicks ticks{count - queued, queued};
  if (sample_from_outside(slot, task, ticks)) return;
  const SpanKey call = traced_call_of(slot);
  if (call != SpanKey{} && has_hardly_run && sample_starved_call(slot, call, count, time)) return;
  if (call != SpanKey{}) thread_of(slot).in_call_at = time;
  owe(slot, call != SpanKey{} && has_moved ? OwedTicks{count} : ticks, time, call);
}

// A thread that gets next to no CPU would take its own sample only after the call, on another line.
bool WallClock::sample_starved_call(ThreadSlot& slot, SpanKey call, std::uint32_t count,
                                    Nanos time) {
  if (slot.wall.owed.load().all() == 0 ||
      !sample_from_outside(slot, {.frame = {}, .is_starved = true}, {0, count}))
    return false;
  if (look_at(slot).is_repeatable && slot.wall.in_call.span == call)
    send_repeats(slot, slot.wall.owed.exchange({}).all(), time - interval_, true);
  return true;
}

SpanKey WallClock::traced_call_of(const ThreadSlot& slot) const {
  return sampler_.traces_calls && sampler_.may_fault
             ? spans.sample(GuardedMemory(), sampler_.sources.vm, slot.java_thread)
             : SpanKey{};
}

// A sleeper that is woken and gets no CPU looks asleep until it runs. So its last ticks are put
// right then.
void WallClock::note_move(ThreadSlot& slot, Nanos time, Nanos cpu_time) {
  Look& look = look_at(slot);
  RunQueueAccount& run_queue = thread_of(slot).run_queue;
  const Nanos unseen = run_queue.note_moved({time, cpu_time, read_run_delay(slot.tid)});
  if (look.in_run_queue) return settle(slot);
  const auto queued = std::uint32_t(
      std::min<std::int64_t>(look.repeats, (unseen + interval_ * 9 / 10) / interval_));
  send_repeats(slot, look.repeats - queued, look.last_repeat - queued * interval_, false);
  send_repeats(slot, queued, look.last_repeat, true);
  run_queue.add_queued_ticks(queued);
  look.repeats = 0;
}

void WallClock::owe(ThreadSlot& slot, OwedTicks ticks, Nanos time, SpanKey call) {
  slot.wall.last_owed = time;
  OwedTicks owed = slot.wall.owed;
  if (owed.all() == 0) {
    TickInCall& tick = slot.wall.in_call;
    tick.time = time;
    tick.cpu_time = look_at(slot).cpu_time;
    tick.run_delay = thread_of(slot).run_queue.last().run_delay;
  }
  // Ticks that pile up share one sample. It goes to the latest call, or a short one could get all.
  if (owed.all() == 0 || call != SpanKey{}) slot.wall.in_call.span = call;
  while (!slot.wall.owed.compare_exchange_weak(
      owed, {owed.running + ticks.running, owed.in_run_queue + ticks.in_run_queue})) {
  }
  if (owed.all() == 0)
    tickers_.request_wall_sample(slot, look_at(slot).cpu_time, call != SpanKey{});
}

// A walk counts if the thread's CPU time is the same after it. A sleeper's ticks are all in
// `ticks.running`.
bool WallClock::sample_from_outside(ThreadSlot& slot, const TaskState& task, OwedTicks ticks) {
  Look& look = look_at(slot);
  const ScratchLease lease(sampler_);
  return lease.scratch && lease.with_memory([&](const Memory& memory) {
    const auto start = start_of_walk(sampler_, slot, memory, task);
    if (!start && !task.is_asleep) return false;
    look.whereabouts = whereabouts_of(slot, memory);
    Catalog catalog(memory, sampler_.sources, lease.scratch->catalog);
    auto frames = std::span(lease.scratch->frames).first(sampler_.depth + 1);
    frames.front() = FrameWord(FrameWord::Kind::unknown);
    frames = start ? walk(memory, catalog,
                          {arch::Registers(start->first), slot.java_thread, start->second}, frames)
                   : frames.first(1);
    if (catalog.ran_out_of_room()) frames = {};
    follow_java_name(sampler_, slot, memory, lease.scratch->catalog);
    SampleMessage sample =
        describe_thread(sampler_, slot, memory, Event::wall, ticks.running, now());
    // During a pause, the heap cannot tell what it is parked on.
    const bool may_await_lock =
        task.is_asleep && sample.state == hotspot::ThreadState::blocked &&
        (AwaitedLock::of(sampler_, memory, slot.java_thread) ||
         (sampler_.thread_objects && !sampler_.thread_objects->epoch(memory)));
    memory.look_again();
    if (whereabouts_of(slot, memory) != look.whereabouts || cpu_time_of(slot) != look.cpu_time)
      return false;

    look.thread = slot.id;
    look.may_await_lock = may_await_lock;
    const SafepointWatch* safepoints = sampler_.safepoints;
    look.is_from_safepoint = safepoints && safepoints->is_under_way();
    sample.is_repeatable = sample.waiting = task.is_asleep;
    if (sample.weight > 0)
      look.is_repeatable = send_sample(sampler_, slot, sample, frames) && task.is_asleep;
    if (ticks.in_run_queue == 0) return true;
    sample.weight = ticks.in_run_queue;
    sample.is_repeatable = sample.in_run_queue = look.in_run_queue = true;
    look.is_repeatable = send_sample(sampler_, slot, sample, frames);
    return true;
  });
}

void WallClock::repeat(ThreadSlot& slot, std::uint32_t count, Nanos time) {
  Look& look = look_at(slot);
  RunQueueAccount& run_queue = thread_of(slot).run_queue;
  run_queue.note_unmoved(time, look.in_run_queue ? count : 0);
  if (look.thread != slot.id) settle(slot);
  look.thread = slot.id;
  if (look.repeats == 0) look.first_repeat = time;
  look.repeats += count;
  ++look.ticks_unmoved;
  look.last_repeat = time;
  // With thousands of sleepers, writing their ticks down costs more than looking at them.
  constexpr std::size_t threads_for_each_delay = 1024;
  const auto delays = std::int64_t(1 + sampler_.known_threads / threads_for_each_delay);
  // A thread that a safepoint has stopped waits for one reason until all have, and then for
  // another.
  const SafepointWatch* safepoints = sampler_.safepoints;
  look.is_from_safepoint = look.is_from_safepoint && safepoints->is_under_way();
  if (look.is_from_safepoint) return settle(slot);
  if (time - look.first_repeat < delays * 300ms) return;
  settle(slot);
  // Another thread may have renamed it.
  const ScratchLease lease(sampler_);
  if (!lease.scratch) return;
  lease.with_memory([&](const Memory& memory) {
    follow_java_name(sampler_, slot, memory, lease.scratch->catalog);
  });
}

void WallClock::send_repeats(ThreadSlot& slot, std::uint32_t count, Nanos time, bool in_run_queue) {
  if (count == 0) return;
  const SampleMessage repeat{.time = time,
                             .thread = look_at(slot).thread,
                             .weight = count,
                             .slot = sampler_.index_of(slot),
                             .event = Event::wall,
                             .in_run_queue = in_run_queue};
  if (!sampler_.sources.ring.write(MessageKind::repeat, {bytes_of(repeat)})) {
    sampler_.counters.lost[raw(Event::wall)] += repeat.weight;
  }
}

void WallClock::settle(ThreadSlot& slot) {
  Look& look = look_at(slot);
  send_repeats(slot, std::exchange(look.repeats, 0), look.last_repeat, look.in_run_queue);
}

void WallClock::stop(ThreadSlot& slot) {
  settle(slot);
  thread_of(slot) = {};
  // One tick may be on its way. More than that, and no signal has found the thread running.
  const OwedTicks owed = slot.wall.owed.exchange({});
  if (owed.all() <= 1) return;
  for (const bool in_run_queue : {false, true}) {
    const std::uint32_t weight = in_run_queue ? owed.in_run_queue : owed.running;
    if (weight == 0) continue;
    send_unknown_stack(sampler_, slot,
                       {.time = slot.wall.last_owed,
                        .weight = weight,
                        .event = Event::wall,
                        .in_run_queue = in_run_queue});
  }
}

}  // namespace jitsight::sampling
