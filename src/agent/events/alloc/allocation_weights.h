// Turns the samples of HotSpot's heap sampler into unbiased weights.
//
// Before JDK 25, an object that is allocated outside a TLAB is counted ahead of the TLAB's pending
// bytes, so small objects take up to a sixth of its samples. JDK 11 then also forgets the TLAB's
// sample point (memAllocator.cpp). So while large objects matter, the JVM samples densely, which
// misses none of them. A small sample then stands for exactly the bytes that no other has claimed,
// and all are thinned to the period that the user asked for.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace jitsight::agent {

class AllocationWeights {
 public:
  // What one thread remembers between its samples.
  struct History {
    std::uint64_t period = 0;  // That its next sample was drawn from. 0 if unknown.
    std::uint32_t recording = 0;
    std::int64_t last_size = 0, last_end = 0;
    double unclaimed = 0;
  };

  void start(int jdk_version, std::uint64_t period);

  // What the JVM should draw from now.
  std::uint64_t jvm_period() const;

  // The bytes that the sample stands for, or 0 to drop it. `end` is all that the thread has
  // allocated, if that is known. `random` is from 0 to 1.
  double weigh(History& history, std::int64_t size, std::optional<std::int64_t> end, double random);

 private:
  std::uint64_t sparse_period() const;
  void note(std::int64_t size);

  std::atomic<int> version_ = 0;
  std::atomic<std::uint64_t> period_ = 1;
  std::atomic<std::uint32_t> recording_ = 0;
  std::atomic<double> large_share_ = 0;
  std::atomic<bool> is_dense_ = false;
};

}  // namespace jitsight::agent
