#include "agent/signal/ring.h"

#include <gtest/gtest.h>

#include <thread>

namespace jitsight::tests {
namespace {

using namespace sampling;

TEST(Ring, EachWritersMessagesArriveWholeAndInOrder) {
  constexpr std::uint64_t writers = 3, each = 20'000;
  std::vector<std::uint64_t> words(257);
  Ring ring(words);
  std::vector<std::jthread> threads;
  for (std::uint64_t writer = 0; writer < writers; ++writer) {
    threads.emplace_back([&, writer] {
      for (std::uint64_t n = 0; n < each; ++n) {
        const std::vector<std::uint64_t> body(n % 23, n);
        while (!ring.write(MessageKind::sample, {bytes_of(writer), std::as_bytes(std::span(body))}))
          std::this_thread::yield();
      }
    });
  }
  std::array<std::uint64_t, writers> next{};
  std::uint64_t wrong = 0;
  for (std::uint64_t received = 0; received < writers * each; std::this_thread::yield()) {
    ring.read([&](MessageKind, Bytes message) {
      const std::uint64_t n = next.at(take<std::uint64_t>(message))++;
      wrong += !std::ranges::equal(view_as<std::uint64_t>(message),
                                   std::vector<std::uint64_t>(n % 23, n));
      ++received;
    });
  }
  EXPECT_EQ(wrong, 0U);
}

TEST(Ring, AFullRingRefusesAndKeepsWhatItHas) {
  std::vector<std::uint64_t> words(8);
  Ring ring(words);
  std::vector<std::uint64_t> read;
  for (std::uint64_t n = 0; n < 5; ++n)
    EXPECT_EQ(ring.write(MessageKind::sample, {bytes_of(n)}), n < 4);
  ring.read([&](MessageKind, Bytes message) { read.push_back(take<std::uint64_t>(message)); });
  EXPECT_EQ(read, (std::vector<std::uint64_t>{0, 1, 2, 3}));
}

}  // namespace
}  // namespace jitsight::tests
