#include "agent/signal/ring.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace jitsight::sampling {

bool Ring::write(MessageKind kind, std::initializer_list<Bytes> parts) noexcept {
  std::size_t bytes = 0;
  for (const Bytes part : parts) bytes += part.size();
  const std::uint32_t count = words_for(bytes), capacity = words_.size();

  State before = state_.load(std::memory_order_relaxed), after{};
  std::uint32_t padding = 0;
  do {
    // A message does not wrap around.
    padding = before.head + count > capacity ? capacity - before.head : 0;
    after = {(before.head + padding + count) % capacity, before.used + padding + count};
    if (after.used > capacity) return false;
  } while (!state_.compare_exchange_weak(before, after));

  if (padding > 0) publish(before.head, MessageKind::padding, 8 * std::size_t{padding - 1});
  const std::uint32_t at = padding > 0 ? 0 : before.head;
  auto* to = reinterpret_cast<std::byte*>(words_.data() + at + 1);
  for (const Bytes part : parts) to = std::ranges::copy(part, to).out;
  publish(at, kind, bytes);
  if (after.used >= capacity / 4) wake();
  return true;
}

void Ring::publish(std::uint32_t at, MessageKind kind, std::size_t bytes) noexcept {
  std::atomic_ref(words_[at])
      .store(std::uint64_t{raw(kind)} << 32 | bytes, std::memory_order_release);
}

void Ring::release(std::uint32_t count) noexcept {
  words_[tail_] = 0;
  State before = state_.load(), after{};
  do {
    // An empty ring starts again, so that a quiet recording keeps to a few warm pages.
    after = before.used == count ? State{0, 0} : State{before.head, before.used - count};
  } while (!state_.compare_exchange_weak(before, after));
  tail_ = after.used == 0 ? 0 : (tail_ + count) % words_.size();
}

void Ring::wait(Nanos timeout) noexcept {
  const timespec time = to_timespec(timeout);
  ::syscall(SYS_futex, &woken_, FUTEX_WAIT_PRIVATE, 0, &time);
  woken_ = 0;
}

void Ring::wake() noexcept {
  if (woken_.exchange(1) == 0) ::syscall(SYS_futex, &woken_, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace jitsight::sampling
