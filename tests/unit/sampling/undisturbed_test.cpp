#include <fmt/core.h>

#include <numeric>
#include <random>
#include <set>

#include "agent/events/access/watch_cost.h"
#include "agent/events/wall/run_queue_account.h"
#include "agent/events/wall/task_state.h"
#include "native/kernel_symbols.h"
#include "support/checks.h"
#include "support/memory_file.h"

namespace jitsight::tests {
namespace {

using sampling::WatchCost;

TEST(SyscallFile, OnlyACallIsASleep) {
  const auto state =
      sampling::parse_syscall_file("202 0x1 0x80 0x0 0x0 0x0 0x0 0x7ffc10 0x7f55ab\n");
  EXPECT_TRUE(state.is_asleep);
  EXPECT_EQ(state.frame, (arch::Frame{.pc = {0x7f55ab}, .sp = {0x7ffc10}, .fp = {}}));
  for (const char* text : {"running\n", "-1 0x7ffc10 0x7f55ab\n", "", "1 2 3 4 5 6 7 8 9"})
    EXPECT_FALSE(sampling::parse_syscall_file(text).is_asleep) << text;
}

// A thread whose exposed work takes `slowdown` times as long while watchpoints are armed. They are
// armed whenever it does not back off.
struct Simulation {
  Simulation(double exposed_share, double slowdown, unsigned seed) {
    constexpr int probes = 5000;
    std::mt19937 random(seed);
    WatchCost cost;
    const double stretch = exposed_share * slowdown + 1 - exposed_share;
    for (int i = 0; i < probes; ++i) {
      const bool is_armed = !cost.must_back_off();
      const bool is_exposed = std::bernoulli_distribution(
          is_armed ? exposed_share * slowdown / stretch : exposed_share)(random);
      const Nanos length = WatchCost::probe_interval;
      estimated += to_seconds(cost.note(length, is_exposed ? length : Nanos{}, is_armed)) /
                   to_seconds(probes * length);
      armed += is_armed ? 1.0 / probes : 0;
    }
    lost = armed * (1 - 1 / stretch);
  }

  double armed = 0, lost = 0, estimated = 0;  // Shares of its time.
};

TEST(WatchCost, TheLossStaysNearFourPercentAndIsKnown) {
  for (const double exposed_share : {0.02, 0.2, 0.6, 0.9}) {
    for (const double slowdown : {2, 14}) {
      for (unsigned seed = 1; seed <= 5; ++seed) {
        const Simulation run(exposed_share, slowdown, seed);
        SCOPED_TRACE(fmt::format("{} exposed, {} times slower", exposed_share, slowdown));
        EXPECT_LT(run.lost, 0.055);
        EXPECT_NEAR(run.estimated, run.lost, 0.025);
      }
    }
  }
}

TEST(WatchCost, AThreadThatLosesNothingIsMostlyWatched) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    EXPECT_GT(Simulation(0, 14, seed).armed, 0.999);
    EXPECT_GT(Simulation(0.2, 1, seed).armed, 0.6);
  }
}

TEST(RunQueueAccount, TicksFollowTheKernelsSums) {
  using namespace std::chrono_literals;
  using sampling::RunQueueAccount;
  for (const int running_percent : {0, 5, 25, 50, 100}) {
    RunQueueAccount account;
    RunQueueAccount::Reading reading{.time = 1s};
    account.note_moved(reading);
    std::uint32_t queued = 0;
    for (int tick = 0; tick < 1000; ++tick) {
      reading.time += 10ms;
      reading.cpu_time += 100us * running_percent;
      reading.run_delay += 100us * (100 - running_percent);
      account.note_moved(reading);
      queued += account.divide(1);
    }
    EXPECT_NEAR(queued, 10 * (100 - running_percent), 15) << running_percent;
  }
}

TEST(KernelSymbols, EachAddressGetsTheFunctionBeforeIt) {
  constexpr std::uint64_t base = 0xffff'ffff'8100'0000, size = 64;
  constexpr int own = 200, all = 260;
  std::mt19937 random(1);
  // Every tenth is data. A module's symbols come last, in any order.
  std::vector<int> order(all);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin() + own, order.end(), random);
  std::string text;
  for (const int i : order) {
    text += fmt::format("{:016x} {} f{}{}\n", base + size * i, i % 10 == 9 ? 'd' : 't', i,
                        i < own ? "" : "\t[module]");
  }
  const MemoryFile file;
  write_all(file.open().get(), text);
  for (int round = 0; round < 200; ++round) {
    std::set<std::uint64_t> addresses;
    for (int i = 0; i < 1 + round % 40; ++i) addresses.insert(base + random() % (size * all));
    std::set<std::string> expected, found;
    for (const std::uint64_t address : addresses) {
      const std::uint64_t i = (address - base) / size;
      if (i % 10 != 9) expected.insert(fmt::format("f{} {:x} {}", i, base + size * i, size));
    }
    for (const auto& symbol :
         native::find_kernel_symbols(std::vector(addresses.begin(), addresses.end()), file.path()))
      found.insert(fmt::format("{} {:x} {}", symbol.name, symbol.offset, symbol.size));
    EXPECT_EQ(found, expected);
  }
}

TEST(KernelSymbols, HiddenAddressesNameNothing) {
  const MemoryFile file;
  write_all(file.open().get(), "0000000000000000 T a\n0000000000000000 T b\n");
  EXPECT_TRUE(native::find_kernel_symbols(std::vector{0xffff'ffff'8100'0000}, file.path()).empty());
}

}  // namespace
}  // namespace jitsight::tests
