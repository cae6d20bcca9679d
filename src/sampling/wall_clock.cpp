#include "sampling/wall_clock.h"

#include "sampling/task_state.h"
#include "sampling/thread_sample.h"
#include "sampling/visit.h"

namespace jitsight::sampling {
namespace {

using namespace std::chrono_literals;

Nanos cpu_time_of(const ThreadSlot& slot) { return read_clock(cpu_clock_of(slot.tid)); }

// Empty if only the thread itself could tell where it is.
std::optional<std::pair<x86::Frame, Arrival>> start_of_walk(const Sampler& sampler,
                                                            const ThreadSlot& slot,
                                                            const Memory& memory,
                                                            const TaskState& task) {
  if (task.frame) return std::pair(*task.frame, Arrival::interrupted);
  const Address thread = slot.java_thread;
  const hotspot::Vm& vm = sampler.sources.vm;
  // A blocked thread that is not asleep is on its way into a wait, or out of one and has no CPU
  // yet.
  if (!thread || (!task.is_asleep &&
                  hotspot::thread_state(memory, vm, thread) != hotspot::ThreadState::blocked))
    return std::nullopt;
  const auto anchor = hotspot::read_anchor(memory, vm, thread + vm.layout.thread.anchor);
  return anchor ? std::optional(std::pair(*anchor, Arrival::from_anchor)) : std::nullopt;
}

}  // namespace

WallClock::Look& WallClock::look_at(const ThreadSlot& slot) {
  const std::size_t index = sampler_.index_of(slot);
  if (index >= looks_.size()) looks_.resize(index + 1);
  return looks_[index];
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

// Its CPU time alone can hide a short run, since time that a hypervisor takes is left out of it.
bool WallClock::seems_in_place(const ThreadSlot& slot, const Look& look) const {
  return !sampler_.may_fault || whereabouts_of(slot, GuardedMemory()) == look.whereabouts;
}

void WallClock::tick(ThreadSlot& slot, std::uint32_t count, Nanos time) {
  Look& look = look_at(slot);
  const bool may_repeat = look.is_repeatable && seems_in_place(slot, look);
  if (may_repeat && look.ticks_to_skip > 0) {
    --look.ticks_to_skip;
    return repeat(slot, count, time);
  }
  if (slot.wall.owed == 0) tickers_.end_wall_request(slot);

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
  settle(slot);
  look = {.cpu_time = cpu_time, .whereabouts = {}};
  if (sample_from_outside(slot, count)) return;
  slot.wall.last_owed = time;
  if (slot.wall.owed.fetch_add(count) == 0) tickers_.request_wall_sample(slot, cpu_time);
}

// A walk counts if the thread's CPU time is the same after it. A thread that was asleep and has
// moved is tried again, or the shortest sleeps would count as running.
bool WallClock::sample_from_outside(ThreadSlot& slot, std::uint32_t count) {
  constexpr int most_tries = 8;
  Look& look = look_at(slot);
  const ScratchLease lease(sampler_);
  if (!lease.scratch) return false;
  bool was_asleep = false;
  for (int tries = 0; tries == 0 || (was_asleep && tries < most_tries); ++tries) {
    if (tries > 0) look.cpu_time = cpu_time_of(slot);
    const TaskState task = read_task_state(slot.tid);
    was_asleep |= task.is_asleep;
    const bool is_done = lease.with_memory([&](const Memory& memory) {
      const auto start = start_of_walk(sampler_, slot, memory, task);
      if (!start && !task.is_asleep) return false;
      look.whereabouts = whereabouts_of(slot, memory);
      Catalog catalog(memory, sampler_.sources, lease.scratch->catalog);
      auto frames = std::span(lease.scratch->frames).first(sampler_.depth + 1);
      frames.front() = FrameWord(FrameWord::Kind::unknown);
      frames = start ? walk(memory, catalog,
                            {x86::Registers(start->first), slot.java_thread, start->second}, frames)
                     : frames.first(1);
      SampleMessage sample = describe_thread(sampler_, slot, memory, Event::wall, count, now());
      sample.waiting = task.is_asleep;
      sample.is_repeatable = true;
      memory.look_again();
      if (whereabouts_of(slot, memory) != look.whereabouts || cpu_time_of(slot) != look.cpu_time)
        return false;
      look.is_repeatable = send_sample(sampler_, slot, sample,
                                       frames.first(catalog.ran_out_of_room() ? 0 : frames.size()));
      return true;
    });
    if (is_done) return true;
  }
  return false;
}

void WallClock::repeat(ThreadSlot& slot, std::uint32_t count, Nanos time) {
  Look& look = look_at(slot);
  if (look.repeats == 0) look.first_repeat = time;
  look.repeats += count;
  ++look.ticks_unmoved;
  look.last_repeat = time;
  if (time - look.first_repeat >= 300ms) settle(slot);
}

void WallClock::settle(ThreadSlot& slot) {
  Look& look = look_at(slot);
  if (look.repeats == 0) return;
  const SampleMessage repeat{.time = look.last_repeat,
                             .thread = slot.id,
                             .weight = std::exchange(look.repeats, 0),
                             .slot = sampler_.index_of(slot),
                             .event = Event::wall};
  if (!sampler_.sources.ring.write(MessageKind::repeat, {bytes_of(repeat)})) {
    sampler_.counters.lost[raw(Event::wall)] += repeat.weight;
  }
}

void WallClock::stop(ThreadSlot& slot) {
  settle(slot);
  look_at(slot) = {};
  // One tick may be on its way. More than that, and no signal has found the thread running.
  const std::uint32_t owed = slot.wall.owed.exchange(0);
  if (owed > 1) {
    send_unknown_stack(sampler_, slot,
                       {.time = slot.wall.last_owed, .weight = owed, .event = Event::wall});
  }
}

}  // namespace jitsight::sampling
