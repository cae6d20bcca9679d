#include "sampling/cpu_clock.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "sampling/perf_ring.h"

namespace jitsight::sampling {
namespace {

int open_event(int tid, Nanos period, bool with_kernel) {
  perf_event_attr event{};
  event.size = PERF_ATTR_SIZE_VER3;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = period.count();
  event.sample_type = with_kernel ? PERF_SAMPLE_CALLCHAIN : 0;
  event.disabled = true;
  event.exclude_kernel = !with_kernel;
  event.exclude_callchain_user = true;
  return int(::syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

std::string explain_denial(int error) {
  const std::string paranoid(trim(read_file("/proc/sys/kernel/perf_event_paranoid").value_or("")));
  const std::string remedy = error == EACCES && parse_integer<int>(paranoid).value_or(0) > 2
                                 ? "kernel.perf_event_paranoid is " + paranoid +
                                       "; 'sudo sysctl kernel.perf_event_paranoid=2' allows them"
                                 : "perf_event_open: " + describe_errno(error) +
                                       "; in a container, see its seccomp profile";
  return "perf events are denied (" + remedy +
         "). Using CPU timers, which see no kernel frames and tick no faster than the kernel does.";
}

}  // namespace

Fd warm_up_perf_events() { return Fd(open_event(0, std::chrono::seconds(1), false)); }

CpuClock::CpuClock(Sampler& sampler, DescriptorBudget& budget)
    : sampler_(sampler), budget_(budget), phase_(double(now().count() % 1000) / 1000) {
  if (Fd(open_event(0, sampler.cpu_interval, true))) return;
  access_ = Access::user;
  if (Fd(open_event(0, sampler.cpu_interval, false))) return;
  notice_ = explain_denial(errno);
  access_ = Access::none;
}

// With a whole first period, threads that live for less would never be seen. Steps of the golden
// ratio spread the first ticks evenly over the interval.
Nanos CpuClock::first_period() {
  phase_ += 0.6180339887;
  if (phase_ >= 1) phase_ -= 1;
  return Nanos(1 + std::int64_t(phase_ * double(sampler_.cpu_interval.count())));
}

bool CpuClock::start(ThreadSlot& slot) {
  if (access_ != Access::none && budget_.take()) {
    if (!start_event(slot)) budget_.give_back();
  }
  if (slot.cpu.ring || start_timer(slot)) return true;
  return errno == EINVAL || errno == ESRCH;
}

bool CpuClock::start_event(ThreadSlot& slot) {
  const int event = open_event(slot.tid, first_period(), access_ == Access::kernel);
  if (event < 0) return false;
  void* ring = access_ == Access::kernel ? ::mmap(nullptr, PerfRing::mapped_bytes,
                                                  PROT_READ | PROT_WRITE, MAP_SHARED, event, 0)
                                         : nullptr;
  const f_owner_ex owner{F_OWNER_TID, slot.tid};
  if (ring == MAP_FAILED || std::size_t(event) >= sampler_.slot_of_descriptor.size() ||
      ::fcntl(event, F_SETOWN_EX, &owner) != 0 || ::fcntl(event, F_SETSIG, sampler_.signal) != 0 ||
      ::fcntl(event, F_SETFL, O_ASYNC) != 0) {
    if (ring && ring != MAP_FAILED) ::munmap(ring, PerfRing::mapped_bytes);
    ::close(event);
    return false;
  }
  slot.cpu = {.event = event, .timer = -1, .ring = ring, .in_first_period = true};
  sampler_.slot_of_descriptor[event] = &slot - sampler_.slots.data();
  // For one tick only. The handler then sets the real period.
  ::ioctl(event, PERF_EVENT_IOC_REFRESH, 1);
  return true;
}

bool CpuClock::start_timer(ThreadSlot& slot) {
  sigevent delivery{};
  delivery.sigev_notify = SIGEV_THREAD_ID;
  delivery._sigev_un._tid = slot.tid;
  delivery.sigev_signo = sampler_.signal;
  delivery.sigev_value.sival_ptr =
      reinterpret_cast<void*>(signal_tag | (&slot - sampler_.slots.data()));
  int timer = -1;
  if (::syscall(SYS_timer_create, cpu_clock_of(slot.tid), &delivery, &timer) != 0) return false;
  slot.cpu.timer = timer;
  set_timer(slot);
  return true;
}

void CpuClock::set_timer(const ThreadSlot& slot) {
  const itimerspec times{.it_interval = to_timespec(sampler_.cpu_interval),
                         .it_value = to_timespec(first_period())};
  ::syscall(SYS_timer_settime, slot.cpu.timer, 0, &times, nullptr);
}

void CpuClock::resume(ThreadSlot& slot) {
  if (slot.cpu.event >= 0) ::ioctl(slot.cpu.event, PERF_EVENT_IOC_ENABLE, 0);
  if (slot.cpu.timer >= 0) set_timer(slot);
}

void CpuClock::stop(ThreadSlot& slot) {
  const auto cpu = std::exchange(slot.cpu, {});
  if (cpu.timer >= 0) ::syscall(SYS_timer_delete, cpu.timer);
  if (cpu.event < 0) return;
  // A forked child may share the descriptor, and would keep the event running.
  ::ioctl(cpu.event, PERF_EVENT_IOC_DISABLE, 0);
  if (cpu.ring) ::munmap(cpu.ring, PerfRing::mapped_bytes);
  ::close(cpu.event);
  budget_.give_back();
}

}  // namespace jitsight::sampling
