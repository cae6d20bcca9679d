#include <gtest/gtest.h>

#include <map>
#include <memory>

#include "agent/events/access/sampled_objects.h"
#include "arch/nearby_access.h"

namespace jitsight::sampling {
namespace {

using arch::Reg;

// All other words read as zero.
struct Words final : Memory {
  Word aligned_word(Address address) const noexcept override {
    const auto found = words.find(address);
    return {found == words.end() ? 0 : found->second, 1};
  }

  std::map<Address, std::uint64_t> words;
};

constexpr AddressRange heap{{0x10000}, {0x20000}};
constexpr Address object{0x11000};

// A tick between `before` and `after`, with the object in rbx and zeros elsewhere.
std::optional<arch::NearbyAccess> stalled(std::vector<std::uint8_t> before,
                                          const std::vector<std::uint8_t>& after = {0x90},
                                          std::uint64_t field = 0) {
  constexpr Address code{0x4000};
  before.insert(before.begin(), 64, 0x90);
  arch::Registers registers;
  for (int reg = 0; reg < 16; ++reg) registers.set_value(Reg(reg), 0);
  registers.set(Reg::rbx, object);
  registers.pc = code + std::ssize(before);
  before.insert(before.end(), after.begin(), after.end());
  Words memory;
  for (std::size_t i = 0; i < before.size(); ++i)
    memory.words[code + std::int64_t(i / 8 * 8)] |= std::uint64_t{before[i]} << i % 8 * 8;
  memory.words[object + 16] = field;
  return arch::stalled_access(memory, registers, heap);
}

TEST(StalledAccess, TheInstructionBeforeTheTickWinsOverTheNext) {
  // mov 16(%rbx),%eax | mov 24(%rbx),%ecx
  EXPECT_EQ(*stalled({0x8b, 0x43, 16}, {0x8b, 0x4b, 24})->address, object.value + 16);
  EXPECT_EQ(*stalled({}, {0x8b, 0x4b, 24})->address, object.value + 24);
}

TEST(StalledAccess, QuickInstructionsArePassedAndADivisionIsNot) {
  // mov 16(%rbx),%eax; test %eax,%eax; je
  EXPECT_EQ(*stalled({0x8b, 0x43, 16, 0x85, 0xc0, 0x74, 2})->address, object.value + 16);
  // mov 16(%rbx),%eax; idiv %ecx
  EXPECT_FALSE(stalled({0x8b, 0x43, 16, 0xf7, 0xf9}));
}

TEST(StalledAccess, TheWaitAtAFenceIsThatOfTheStoreBeforeIt) {
  // mov %eax,16(%rbx); lock addl $0,-64(%rsp) | mov 24(%rbx),%ecx
  const auto access = stalled({0x89, 0x43, 16, 0xf0, 0x83, 0x44, 0x24, 0xc0, 0}, {0x8b, 0x4b, 24});
  ASSERT_TRUE(access);
  EXPECT_EQ(*access->address, object.value + 16);
  // With no store in sight, the load after it is still not the cause.
  EXPECT_FALSE(stalled({0xf0, 0x83, 0x44, 0x24, 0xc0, 0}, {0x8b, 0x4b, 24}));
}

TEST(StalledAccess, ALoadThatOverwroteItsBaseHasNoAddress) {
  const auto access = stalled({0x48, 0x8b, 0x5b, 16});  // mov 16(%rbx),%rbx
  ASSERT_TRUE(access);
  EXPECT_FALSE(access->address);
}

TEST(StalledAccess, ALoadThatWasJumpedOverIsNotBlamed) {
  EXPECT_FALSE(stalled({0x8b, 0x43, 16}, {0x90}, 7));  // The field holds 7, and eax does not.
}

class Sites : public testing::Test {
 protected:
  static constexpr Address node{0x8000}, other_class{0x9000};
  static constexpr SiteKey a{1}, b{3};
  static constexpr UseKey use{77};

  Address add(std::uint64_t address, SiteKey site, Address klass = node) {
    const Address handle = Address{0x100000}.plus_words(std::ssize(memory.words));
    memory.words[handle] = address;
    sampled->add(handle, {{address}, klass, 24, 0, false}, site);
    return handle;
  }

  std::pair<SiteKey, SiteEvidence> origin(std::uint64_t address) {
    const auto found =
        sampled->origin_of(memory, objects, {{address}, node, 24, 0, false}, use, random);
    return {found.site, found.evidence};
  }

  Words memory;
  const hotspot::Vm vm{};
  const hotspot::Objects objects{vm, {}};
  std::unique_ptr<SampledObjects> sampled = std::make_unique<SampledObjects>();
  Random random{1};
};

TEST_F(Sites, TheNearestLiveObjectOfTheClassDecides) {
  add(1000, a);
  const Address nearer = add(5000, b);
  add(4008, a, other_class);
  EXPECT_EQ(origin(4000), std::pair(b, SiteEvidence::inferred));
  memory.words[nearer] = 0;
  EXPECT_EQ(origin(4000), std::pair(a, SiteEvidence::inferred));
}

TEST_F(Sites, AnObjectIsObservedWhereTheCollectorHasMovedIt) {
  const Address handle = add(1000, a);
  add(2000, b);
  memory.words[handle] = 9000;
  EXPECT_EQ(origin(9000), std::pair(a, SiteEvidence::observed));
  EXPECT_EQ(origin(1000), std::pair(b, SiteEvidence::inferred));
}

TEST_F(Sites, ADeletedHandleIsNotReadAgain) {
  sampled->remove(add(1000, a));
  EXPECT_EQ(origin(1000), std::pair(SiteKey{}, SiteEvidence::unknown));
}

TEST_F(Sites, ASiteWhoseObjectsAreNeverTouchedIsPassedOverUntilTheyAre) {
  add(1000, a);
  add(5000, b);
  for (int i = 0; i < 4; ++i) {
    sampled->note_probe({use, a}, 10, true);
    sampled->note_probe({use, b}, 32, false);
  }
  EXPECT_EQ(origin(4000).first, a);
  for (int i = 0; i < 4; ++i) sampled->note_probe({use, b}, 10, true);
  EXPECT_EQ(origin(4000).first, b);
}

TEST_F(Sites, AFloodOfSmallObjectsLeavesALargeOne) {
  const hotspot::Object large{{1 << 30}, other_class, 1 << 20, 16, false};
  memory.words[{8}] = large.start.value;
  sampled->add({8}, large, b);
  for (int i = 1; i <= 100'000; ++i) add(24 * i, a);
  EXPECT_EQ(sampled->origin_of(memory, objects, large, use, random).site, b);
}

}  // namespace
}  // namespace jitsight::sampling
