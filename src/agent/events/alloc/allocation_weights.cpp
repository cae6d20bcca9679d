#include "agent/events/alloc/allocation_weights.h"

#include <algorithm>
#include <utility>

#include "base/sample_chance.h"

namespace jitsight::agent {
namespace {

// A thread draws the distance to its next sample only at a sample, so a long one would outlast this
// recording and blind the next. Past this period, the JVM's samples are thinned instead.
constexpr std::uint64_t longest_jvm_period = 4 << 20;

// Smaller objects nearly always fit in the TLAB.
constexpr std::int64_t large_bytes = 16 << 10;
constexpr std::uint64_t dense_period = 48 << 10;

}  // namespace

void AllocationWeights::start(int jdk_version, std::uint64_t period) {
  version_ = jdk_version;
  period_ = period;
  large_share_ = 0;
  is_dense_ = false;
  ++recording_;
}

std::uint64_t AllocationWeights::sparse_period() const {
  return std::min<std::uint64_t>(period_, longest_jvm_period);
}

std::uint64_t AllocationWeights::jvm_period() const {
  return is_dense_ ? std::min(sparse_period(), dense_period) : sparse_period();
}

// A moving average over the kept samples. An update that another thread overwrites does no harm.
void AllocationWeights::note(std::int64_t size) {
  const double share = large_share_ + ((size >= large_bytes ? 1 : 0) - large_share_) / 64;
  large_share_ = share;
  if (share > 0.1 || share < 0.03) is_dense_ = share > 0.1;
}

double AllocationWeights::weigh(History& history, std::int64_t size,
                                std::optional<std::int64_t> end, double random) {
  // The JVM has drawn the next distance before it calls.
  const std::uint64_t drawn_from = std::exchange(history.period, jvm_period());
  const bool has_gap = std::exchange(history.recording, recording_) == recording_ && end;
  const auto period = double(drawn_from != 0 ? drawn_from : history.period);
  const auto bytes = double(size), last_size = double(std::exchange(history.last_size, size));
  const double gap = end ? double(*end - size - std::exchange(history.last_end, *end)) : 0;

  double weight =
      bytes / (version_ == 11 && has_gap
                   ? chance_of_sample_in_jdk11(bytes / period, gap / period, last_size / period)
                   : chance_of_sample(bytes / period));
  if (has_gap && gap >= 0 && is_dense_ && drawn_from == history.period) {
    history.unclaimed += gap + bytes - weight;
    if (size < large_bytes) {
      // A thread with hardly any small objects must not hand them the noise of its large ones.
      const double claim = std::clamp(history.unclaimed, bytes - weight, gap);
      weight += claim;
      history.unclaimed -= claim;
    }
    history.unclaimed = std::clamp(history.unclaimed, -16 * period, 16 * period);
  } else {
    history.unclaimed = 0;
  }

  if (period < double(period_)) {
    const double wanted = bytes / chance_of_sample(bytes / double(period_));
    if (random * wanted > weight) return 0;
    weight = std::max(weight, wanted);
  }
  if (version_ < 25 && end) note(size);
  return weight;
}

}  // namespace jitsight::agent
