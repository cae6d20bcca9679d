// Picks allocations in proportion to their bytes. It takes no lock and has no thread-local state.
//
// The allocations of one thread, call site and size class form a stream of bytes, which has one
// random point in each period. So every byte has the same chance, whatever the program's pattern,
// and a stream's total is right to within one period.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/time.h"

namespace jitsight::sampling {

class ByteSampler {
 public:
  void start(std::uint64_t period, std::uint64_t seed) noexcept;

  // The bytes that this allocation stands for, or 0.
  std::uint64_t weigh(std::uint64_t source, std::uint64_t size) noexcept {
    const std::uint64_t index = stream_of(source, size);
    Stream& stream = streams_[index];
    const int level = stream.level.load(std::memory_order_relaxed);
    const std::uint64_t period = period_.load(std::memory_order_relaxed) << level;
    if (size >= period) return size;
    const std::uint64_t step = size * byte_step_.load(std::memory_order_relaxed) >> level;
    const std::uint64_t from = stream.position.fetch_add(step, std::memory_order_relaxed);
    const std::uint64_t number = from >> fraction_bits, offset = from % whole;
    std::uint64_t points = point_in(index, number) - offset < step ? 1 : 0;
    if (offset + step > whole && point_in(index, number + 1) < offset + step - whole) ++points;
    return points * period;
  }

  // For each sample that is then taken.
  void count(std::uint64_t source, std::uint64_t size) noexcept;

  std::uint64_t period() const noexcept { return period_; }

  // For one thread, now and then. Makes the busiest streams coarser while there are too many
  // samples, and finer again afterwards. So a slow leak keeps its period beside fast churn.
  void keep_budget(Nanos elapsed) noexcept;

  // Those at a longer period than was asked for.
  std::uint64_t coarser_samples() const noexcept { return coarser_samples_; }

 private:
  static constexpr int stream_bits = 12, fraction_bits = 44, highest_level = 20;
  static constexpr std::uint64_t whole = std::uint64_t{1} << fraction_bits;

  struct alignas(64) Stream {
    std::atomic<std::uint64_t> position;  // In periods, as a fixed-point number.
    std::atomic<std::uint32_t> samples;   // Since `keep_budget`.
    std::atomic<std::uint8_t> level;      // How often its period has been doubled.
  };

  static std::uint64_t stream_of(std::uint64_t source, std::uint64_t size) noexcept {
    return (source + std::bit_width(size)) * 0x9e3779b97f4a7c15 >> (64 - stream_bits);
  }

  std::uint64_t point_in(std::uint64_t stream, std::uint64_t number) const noexcept {
    const std::uint64_t key = (number & ~std::uint64_t{0} >> fraction_bits) << stream_bits | stream;
    const std::uint64_t bits = (key + seed_.load(std::memory_order_relaxed)) * 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    return (mixed ^ mixed >> 27) * 0x94d049bb133111eb >> (64 - fraction_bits);
  }

  std::uint32_t fair_share(double allowed) const noexcept;

  std::array<Stream, 1 << stream_bits> streams_;
  std::atomic<std::uint64_t> period_, byte_step_, seed_;
  alignas(64) std::atomic<std::uint64_t> samples_, coarser_samples_;
  double credit_ = 0;  // Samples that may be taken beyond the steady rate.
  bool has_coarser_streams_ = false;
};

}  // namespace jitsight::sampling
