#include "agent/events/native_memory/byte_sampler.h"

#include <algorithm>

namespace jitsight::sampling {
namespace {

// A sample takes about 10 microseconds, so this rate costs half a percent of a core.
constexpr double samples_per_second = 500, most_credit = 20'000;

}  // namespace

void ByteSampler::start(std::uint64_t period, std::uint64_t seed) noexcept {
  for (Stream& stream : streams_) stream.samples = stream.level = 0;
  period_ = period;
  byte_step_ = whole / period;
  seed_ = seed;
  samples_ = coarser_samples_ = 0;
  credit_ = most_credit;
}

// A burst cannot wait for `keep_budget`.
void ByteSampler::count(std::uint64_t source, std::uint64_t size) noexcept {
  Stream& stream = streams_[stream_of(source, size)];
  constexpr std::uint64_t burst = 6000;
  const std::uint32_t per_level = ++samples_ > burst ? 32 : 2048;
  const int level = stream.level;
  if (level > 0) ++coarser_samples_;
  if (++stream.samples % per_level == 0 && level < highest_level) stream.level = level + 1;
}

// The most samples that each stream could have had, for all to fit.
std::uint32_t ByteSampler::fair_share(double allowed) const noexcept {
  for (auto share = std::uint32_t(allowed); share > 1; share = share * 2 / 3) {
    double total = 0;
    for (const Stream& stream : streams_) total += std::min(stream.samples.load(), share);
    if (total <= allowed) return share;
  }
  return 1;
}

void ByteSampler::keep_budget(Nanos elapsed) noexcept {
  const auto taken = double(samples_.exchange(0));
  const double earned = samples_per_second * to_seconds(elapsed), allowed = earned + credit_ / 6;
  credit_ = std::clamp(credit_ + earned - taken, 0.0, most_credit);
  if (taken == 0 && !has_coarser_streams_) return;
  const std::uint32_t share = taken > allowed ? fair_share(allowed) : UINT32_MAX;
  double spare = allowed - taken;
  has_coarser_streams_ = false;
  for (Stream& stream : streams_) {
    int level = stream.level;
    if (level == 0 && stream.samples == 0) continue;
    const std::uint32_t samples = stream.samples.exchange(0);
    if (samples > share) {
      level += int(std::bit_width((samples - 1) / share));
    } else if (level > 0 && samples + 1 <= spare) {
      spare -= samples + 1;
      --level;
    }
    stream.level = std::min(level, highest_level);
    has_coarser_streams_ |= level > 0;
  }
}

}  // namespace jitsight::sampling
