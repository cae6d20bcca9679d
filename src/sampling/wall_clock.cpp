#include "sampling/wall_clock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

namespace jitsight::sampling {

WallClock::Sleep& WallClock::sleep_of(const ThreadSlot& slot) {
  const std::size_t index = &slot - sampler_.slots.data();
  if (index >= sleeps_.size()) sleeps_.resize(index + 1);
  return sleeps_[index];
}

// The signal itself makes a sleeping thread run for a moment, so its CPU time cannot tell whether
// it then went straight back to sleep. The count of its sleeps can. From there on, CPU time will
// do.
bool WallClock::has_slept_through(ThreadSlot& slot) {
  Nanos& asleep_at = sleep_of(slot).cpu_time;
  const std::int64_t sleeps = slot.wall.sleeps.exchange(-1);
  if (sleeps < 0 && asleep_at == Nanos{}) return false;
  const Nanos cpu_time = read_clock(cpu_clock_of(slot.tid));
  if (sleeps >= 0) {
    const std::string status =
        read_file("/proc/self/task/" + std::to_string(slot.tid) + "/status").value_or("");
    if (status_field(status, "State").starts_with('S') &&
        parse_integer<std::int64_t>(status_field(status, "voluntary_ctxt_switches")) ==
            sleeps + 1) {
      asleep_at = cpu_time;
    }
  }
  if (cpu_time != asleep_at) asleep_at = {};
  return asleep_at != Nanos{};
}

void WallClock::tick(ThreadSlot& slot, std::uint32_t count, Nanos time) {
  if (slot.wall.owed == 0 && has_slept_through(slot)) {
    Sleep& sleep = sleep_of(slot);
    if (sleep.repeats == 0) sleep.first_repeat = time;
    sleep.repeats += count;
    sleep.last_repeat = time;
    if (time - sleep.first_repeat >= std::chrono::milliseconds(300)) settle(slot);
    return;
  }
  settle(slot);
  slot.wall.owed += count;
  if (!slot.paused) signal(slot);
}

void WallClock::signal(const ThreadSlot& slot) const {
  siginfo_t info{};
  info.si_code = SI_QUEUE;
  info.si_value = std::bit_cast<sigval>(SignalValue{SlotIndex(&slot - sampler_.slots.data())});
  ::syscall(SYS_rt_tgsigqueueinfo, ::getpid(), slot.tid.load(), sampler_.signal, &info);
}

void WallClock::settle(ThreadSlot& slot) {
  Sleep& sleep = sleep_of(slot);
  if (sleep.repeats == 0) return;
  SampleMessage repeat{};
  repeat.time = sleep.last_repeat;
  repeat.thread = slot.id;
  repeat.weight = std::exchange(sleep.repeats, 0);
  repeat.slot = &slot - sampler_.slots.data();
  repeat.event = Event::wall;
  if (!sampler_.sources.ring.write(MessageKind::repeat, {bytes_of(repeat)})) {
    sampler_.counters.lost[raw(Event::wall)] += repeat.weight;
  }
}

void WallClock::stop(ThreadSlot& slot, int tid) {
  settle(slot);
  sleep_of(slot) = {};
  // One tick may be on its way. More than that, and a living thread was not taking the signal.
  const std::uint32_t owed = slot.wall.owed.exchange(0);
  if (owed > 1 && read_clock(cpu_clock_of(tid)) != Nanos{}) {
    sampler_.counters.lost[raw(Event::wall)] += owed;
  }
}

}  // namespace jitsight::sampling
