// The buffer in which the kernel leaves a perf event's samples. See perf_event_open(2).
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

namespace jitsight::sampling {

class PerfRing {
 public:
  static constexpr std::size_t page_bytes = 4096, data_bytes = 2 * page_bytes;
  static constexpr std::size_t mapped_bytes = page_bytes + data_bytes;

  explicit PerfRing(void* mapping) : header_(static_cast<perf_event_mmap_page*>(mapping)) {}

  bool has_records() const noexcept {
    return std::atomic_ref(header_->data_head).load(std::memory_order_acquire) > header_->data_tail;
  }

  // Calls `use(header, words)` for each record. Words that do not fit in `buffer` are left out.
  template <typename Use>
  void read(std::span<std::uint64_t> buffer, Use&& use) const noexcept {
    const std::uint64_t head = std::atomic_ref(header_->data_head).load(std::memory_order_acquire);
    for (std::uint64_t tail = header_->data_tail; tail < head;) {
      const auto record = std::bit_cast<perf_event_header>(word_at(tail));
      if (record.size < sizeof record) break;
      const auto words = buffer.first(std::min<std::size_t>(record.size / 8 - 1, buffer.size()));
      for (std::size_t i = 0; i < words.size(); ++i) words[i] = word_at(tail + 8 + 8 * i);
      use(record, words);
      tail += record.size;
    }
    std::atomic_ref(header_->data_tail).store(head, std::memory_order_release);
  }

 private:
  std::uint64_t word_at(std::uint64_t position) const {
    return reinterpret_cast<const std::uint64_t*>(
        header_)[(page_bytes + position % data_bytes) / 8];
  }

  perf_event_mmap_page* header_;
};

}  // namespace jitsight::sampling
