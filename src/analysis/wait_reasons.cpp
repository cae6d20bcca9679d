#include "analysis/wait_reasons.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/source_paths.h"
#include "base/text.h"

namespace jitsight::analysis {
namespace {

using profile::Sample;
using recording::JvmState;
using Names = std::initializer_list<std::string_view>;

// A pool that the program made itself has at least this many threads, in stacks this shallow.
constexpr std::size_t least_pool_threads = 8, most_pool_frames = 3;

constexpr std::uint8_t java_code = 1, awaits_work = 2, runs_task = 4, takes_from_queue = 8,
                       collects = 16, enters_monitor = 32, does_io = 64;

bool starts_with_any(std::string_view name, Names prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return name.starts_with(p); });
}

bool ends_with_any(std::string_view name, Names suffixes) {
  return std::ranges::any_of(suffixes, [&](std::string_view s) { return name.ends_with(s); });
}

// By their ends, because servers and shaded jars carry copies of these classes.
std::uint8_t marks_of_java(std::string_view name) {
  if (ends_with_any(name,
                    {"ThreadPoolExecutor.getTask", "ForkJoinPool.awaitWork",
                     "QueuedThreadPool$Runner.idleJobPoll", "ReservedThread.reservedWait",
                     "NioEventLoop.select", "NioIoHandler.select", "EpollEventLoop.epollWait",
                     "EpollEventLoop.epollWaitNoTimerChange", "CoroutineScheduler$Worker.park"})) {
    return awaits_work;
  }
  if (ends_with_any(name, {"ThreadPoolExecutor.runWorker", "ForkJoinTask.doExec"}))
    return runs_task;
  if (name.starts_with("java.util.concurrent.") &&
      ends_with_any(name, {"Queue.take", "Queue.poll", "Deque.takeFirst", "Deque.pollFirst"})) {
    return takes_from_queue;
  }
  return name == "java.lang.Runtime.gc" ? collects : 0;
}

std::uint8_t marks_of_native(std::string_view name, profile::Kind kind) {
  if (kind == profile::Kind::vm) {
    if (starts_with_any(
            name, {"ObjectMonitor::enter", "ObjectMonitor::ReenterI", "ObjectMonitor::reenter"})) {
      return enters_monitor;
    }
    return ends_with_any(name,
                         {"::mem_allocate", "::mem_allocate_work", "::attempt_allocation_slow",
                          "::do_collection_pause", "::alloc_page_stall", "::handle_alloc_failure"})
               ? collects
               : 0;
  }
  constexpr std::string_view calls[] = {
      "read",    "readv",  "pread64",    "write",       "writev", "pwrite64", "recv",    "recvfrom",
      "recvmsg", "send",   "sendto",     "sendmsg",     "accept", "accept4",  "connect", "poll",
      "ppoll",   "select", "epoll_wait", "epoll_pwait", "fsync",  "fdatasync"};
  return std::ranges::count(calls, name) > 0 ? does_io : 0;
}

std::optional<Reason> reason_of_method(std::string_view name) {
  if (name.ends_with(".misc.Unsafe.park")) return Reason::park;
  if (name.starts_with("java.lang.Thread.sleep")) return Reason::sleep;
  if (name.starts_with("java.lang.Object.wait")) return Reason::wait;
  if (starts_with_any(name,
                      {"java.io.", "java.net.", "java.nio.Mapped", "sun.nio.ch.", "sun.nio.fs."})) {
    return Reason::io;
  }
  return std::nullopt;
}

bool is_voluntary(Reason reason) {
  return reason == Reason::park || reason == Reason::sleep || reason == Reason::wait;
}

}  // namespace

WaitReasons::WaitReasons(const profile::Profile& profile)
    : profile_(profile), innermost_(profile.stacks.size()), own_frames_(profile.stacks.size()) {
  std::vector<std::uint8_t> marks(profile.places.size());
  std::vector<std::optional<Reason>> reasons(marks.size());
  std::vector<std::uint32_t> own(marks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const bool is_wrapper = profile.places[i].kind == recording::PlaceKind::native_wrapper;
    for (const profile::Frame& frame : profile.frames_of(PlaceId(i))) {
      const std::string& name = profile.method_of(frame).name;
      if (!is_java(frame) && !is_wrapper) {
        marks[i] |= marks_of_native(name, frame.kind);
        continue;
      }
      marks[i] |= java_code | marks_of_java(name);
      reasons[i] = reason_of_method(name);
      own[i] += is_own_method(name);
    }
  }
  marks_ = profile::bits_of_stacks(profile, marks);
  for (std::size_t i = 1; i < profile.stacks.size(); ++i) {
    const auto parent = raw(profile.stacks[i].parent), place = raw(profile.stacks[i].place);
    innermost_[i] = marks[place] & java_code ? reasons[place] : innermost_[parent];
    own_frames_[i] = own_frames_[parent] + own[place];
  }
}

std::optional<Reason> WaitReasons::reason_of(const Sample& sample) const {
  const recording::ThreadState state = sample.state;
  const auto by_method = innermost_[raw(sample.stack)];
  if (state.on_monitor || (state.waiting && has(sample.stack, enters_monitor)))
    return Reason::monitor;
  if (state.jvm == JvmState::native || state.jvm == JvmState::none) {
    // A signal does not end a wait for a disk, so that shows as time in the kernel.
    const bool is_io = by_method == Reason::io || has(sample.stack, does_io);
    if (is_io && (state.waiting || state.in_kernel)) return Reason::io;
    return state.waiting ? std::optional(Reason::native) : std::nullopt;
  }
  // A thread that is blocked and awake is on its way into or out of a wait, or queues for a core.
  if (!state.waiting && state.jvm != JvmState::blocked) return std::nullopt;
  if (by_method && is_voluntary(*by_method)) return by_method;
  return sample.in_pause || has(sample.stack, collects) ? Reason::gc : Reason::vm;
}

bool WaitReasons::is_idle_by_stack(const Sample& sample, Reason reason) const {
  if (!has(sample.stack, java_code)) return true;
  if (reason == Reason::monitor || reason == Reason::gc) return false;
  if (has(sample.stack, awaits_work)) return true;
  // The JDK's housekeeping: the finalizer, timers, cleaners. A pool's task may be the JDK's too.
  return own_frames_[raw(sample.stack)] == 0 && !has(sample.stack, runs_task) &&
         reason != Reason::io;
}

// A crowd of threads near the root of one stack, which take from a queue or have not woken at all.
// Requests that are stuck lie deeper, or in the task of a pool.
void WaitReasons::find_own_pools(const profile::Event& wall, std::vector<bool>& idle) const {
  struct Ticks {
    std::uint64_t all = 0, in_this_wait = 0, in_longest_wait = 0;
  };
  std::vector<Ticks> of_thread(profile_.threads.size());
  for (const Sample& sample : wall.samples) {
    Ticks& ticks = of_thread[raw(sample.thread)];
    ticks.all += sample.weight;
    ticks.in_this_wait = (sample.state.still_asleep ? ticks.in_this_wait : 0) + sample.weight;
    ticks.in_longest_wait = std::max(ticks.in_longest_wait, ticks.in_this_wait);
  }
  const auto may_be_idle = [&](const Sample& sample) {
    const auto reason = reason_of(sample);
    const Ticks& ticks = of_thread[raw(sample.thread)];
    return reason && is_voluntary(*reason) && !has(sample.stack, runs_task) &&
           own_frames_[raw(sample.stack)] <= most_pool_frames &&
           (has(sample.stack, takes_from_queue) ||
            (ticks.in_longest_wait > 1 && 4 * ticks.in_longest_wait >= 3 * ticks.all));
  };

  // By line, because the frames of the JVM and of libc differ between two waits of one kind.
  const Blame blame(profile_);
  SourcePaths paths(profile_);
  std::map<std::uint32_t, std::set<ThreadId>> crowds;
  const auto crowd_of = [&](const Sample& sample) -> auto& {
    return crowds[paths.line_of(blame.frame_of(sample.stack))];
  };
  for (const Sample& sample : wall.samples) {
    if (may_be_idle(sample)) crowd_of(sample).insert(sample.thread);
  }
  for (std::size_t i = 0; i < idle.size(); ++i) {
    const Sample& sample = wall.samples[i];
    if (may_be_idle(sample) && crowd_of(sample).size() >= least_pool_threads) idle[i] = true;
  }
}

std::vector<bool> WaitReasons::find_idle(const profile::Event& wall) const {
  std::vector<bool> idle;
  for (const Sample& sample : wall.samples) {
    const auto reason = reason_of(sample);
    idle.push_back(reason && is_idle_by_stack(sample, *reason));
  }
  find_own_pools(wall, idle);
  return idle;
}

}  // namespace jitsight::analysis
