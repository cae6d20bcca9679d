// One of a thread's four debug registers, as a perf event that signals that thread.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/address.h"
#include "linux_perf/perf_probe.h"

namespace jitsight::sampling {

// Has each of the event's samples raise `signal` in one thread. This works on every kernel, which
// the `sigtrap` attribute does not, and it leaves SIGTRAP to debuggers.
inline bool signal_thread_on_sample(int event, int tid, int signal) noexcept {
  const f_owner_ex owner{F_OWNER_TID, tid};
  return ::fcntl(event, F_SETOWN_EX, &owner) == 0 && ::fcntl(event, F_SETSIG, signal) == 0 &&
         ::fcntl(event, F_SETFL, O_ASYNC) == 0;
}

class Watchpoint {
 public:
  enum Trigger : std::uint32_t {
    write = HW_BREAKPOINT_W,
    any_access = HW_BREAKPOINT_RW,
    execution = HW_BREAKPOINT_X
  };

  bool open(int tid, int signal) noexcept {
    event_ = open_perf_event(breakpoint_event(Address::of(this).value, any_access), tid);
    return event_ >= 0 && signal_thread_on_sample(event_, tid, signal);
  }

  void close() noexcept {
    if (event_ < 0) return;
    disarm();  // A forked child may share the descriptor.
    ::syscall(SYS_close, event_);
    *this = {};
  }

  // With `whole_word`, on the eight bytes from there.
  bool arm(Address address, Trigger trigger, bool whole_word = false) noexcept {
    if (is_armed_ && address == address_ && trigger == trigger_ && whole_word == whole_word_)
      return true;
    whole_word_ = whole_word;
    address_ = address;
    trigger_ = trigger;
    perf_event_attr event = breakpoint_event(address.value, trigger);
    if (whole_word) event.bp_len = 8;
    event.disabled = false;
    is_armed_ = ::ioctl(event_, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &event) == 0;
    return is_armed_;
  }

  void disarm() noexcept {
    if (is_armed_) ::ioctl(event_, PERF_EVENT_IOC_DISABLE, 0);
    is_armed_ = false;
  }

  // Since the last call. Signals merge while they wait, so only this count can be relied on.
  std::uint64_t new_hits() noexcept {
    const std::uint64_t before = hits_;
    ::syscall(SYS_read, event_, &hits_, sizeof hits_);
    return hits_ - before;
  }

  int descriptor() const { return event_; }
  bool is_armed() const { return is_armed_; }
  bool watches_word(Address word) const {
    return is_armed_ && address_.value / 8 == word.value / 8;
  }

 private:
  int event_ = -1;
  bool is_armed_ = false, whole_word_ = false;
  Address address_;
  Trigger trigger_ = write;
  std::uint64_t hits_ = 0;
};

}  // namespace jitsight::sampling
