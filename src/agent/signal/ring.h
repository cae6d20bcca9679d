// Carries messages from any number of signal handlers to one reader, in the order of their writing.
// A writer never waits: when there is no room, the write fails.
#pragma once

#include <atomic>
#include <cstring>
#include <initializer_list>
#include <span>
#include <utility>

#include "agent/signal/messages.h"

namespace jitsight::sampling {

using Bytes = std::span<const std::byte>;

template <typename T>
Bytes bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

// Takes a T off the front of a message.
template <typename T>
T take(Bytes& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.subspan(sizeof value);
  return value;
}

template <typename T>
std::span<const T> view_as(Bytes bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class Ring {
 public:
  // `words` is all zeros.
  explicit Ring(std::span<std::uint64_t> words) : words_(words) {}

  bool write(MessageKind kind, std::initializer_list<Bytes> parts) noexcept;

  // Calls `use(kind, bytes)` for each message that is there now, up to the first unfinished one.
  template <typename Use>
  void read(Use&& use) {
    const std::size_t most_words = std::exchange(next_read_words_, SIZE_MAX);
    has_backlog_ = false;
    for (std::uint32_t all = state_.load().used, left = all; left > 0;) {
      has_backlog_ = all - left > most_words;
      if (has_backlog_) break;
      const std::uint64_t header = std::atomic_ref(words_[tail_]).load(std::memory_order_acquire);
      if (header == 0) break;
      const auto kind = MessageKind(header >> 32);
      const std::uint32_t bytes = std::uint32_t(header), count = words_for(bytes);
      if (kind != MessageKind::padding) {
        use(kind, std::as_bytes(words_.subspan(tail_ + 1)).first(bytes));
        std::memset(&words_[tail_], 0, 8 * std::size_t{count});
      }
      left -= count;
      release(count);
    }
  }

  // For the reader. The next `read` stops after about this much, and may so leave a backlog.
  void limit_next_read(std::size_t bytes) { next_read_words_ = bytes / 8; }
  bool has_backlog() const { return has_backlog_; }

  // Sleeps until the ring is a quarter full, or `wake` is called, or the time is up.
  void wait(Nanos timeout) noexcept;
  void wake() noexcept;

 private:
  struct alignas(8) State {
    std::uint32_t head, used;
  };

  static std::uint32_t words_for(std::size_t bytes) { return 1 + (bytes + 7) / 8; }
  void publish(std::uint32_t at, MessageKind kind, std::size_t bytes) noexcept;
  void release(std::uint32_t count) noexcept;

  std::span<std::uint64_t> words_;
  std::atomic<State> state_{State{0, 0}};
  std::atomic<std::uint32_t> woken_ = 0;
  std::uint32_t tail_ = 0;
  std::size_t next_read_words_ = SIZE_MAX;
  bool has_backlog_ = false;
};

}  // namespace jitsight::sampling
