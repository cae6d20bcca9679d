// How likely HotSpot's heap sampler was to pick an object. It draws the bytes up to its next sample
// from an exponential distribution (share/runtime/threadHeapSampler.cpp). All sizes here are in
// periods, which is that distribution's mean.
#pragma once

namespace jitsight {

// 1 - exp(-size), by doubling from a tiny size, since the agent does without libm.
inline double chance_of_sample(double size) {
  constexpr int doublings = 20;
  double chance = (size < 64 ? size : 64) / (1 << doublings);
  for (int i = 0; i < doublings; ++i) chance *= 2 - chance;
  return chance;
}

// JDK 11 shortens a draw by the part of the last sampled object that lay beyond its sampled byte,
// if the draw is longer than that. So what closely follows a large sample is picked up to twice as
// often. `gap` is what the thread allocated between that object and this one.
inline double chance_of_sample_in_jdk11(double size, double gap, double last_size) {
  if (gap < 0 || gap >= last_size || last_size < 0.01 || last_size > 16)
    return chance_of_sample(size);
  const auto decay = [](double x) { return 1 - chance_of_sample(x); };
  // In proportion to the chance of a longer draw, over all places of the last sampled byte.
  const auto outlasts = [&](double distance) {
    const double left = last_size - distance;
    return last_size * decay(distance) + (left > 0 ? 1 / decay(left) - 1 - left : 0);
  };
  return 1 - outlasts(gap + size) / outlasts(gap);
}

}  // namespace jitsight
