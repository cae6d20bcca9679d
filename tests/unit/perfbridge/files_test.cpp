#include <rapidcheck.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/text.h"
#include "perfbridge/example.h"
#include "perfbridge/jitdump.h"
#include "perfbridge/perf_map.h"
#include "support/checks.h"

namespace jitsight::perfbridge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Owners = std::map<std::uint64_t, std::string>;

class Files : public testing::Test {
 protected:
  Files() { folder_ = ::mkdtemp(folder_.data()); }
  ~Files() override { std::filesystem::remove_all(folder_); }

  std::string path() const { return folder_ + "/perf.map"; }
  PerfMap new_map() const { return {RecordFile(create_map_file(path(), path()), path()), {}}; }

  // The name of each byte. Throws if a line is not whole, or if a byte has two names.
  Owners read_map() const {
    const std::string text = read_file(path()).value();
    if (!text.empty() && text.back() != '\n') throw Error("half a line");
    std::istringstream lines(text);
    Owners owners;
    std::string name;
    for (std::uint64_t begin = 0, size = 0; lines >> std::hex >> begin >> size >> name;) {
      for (std::uint64_t at = begin; at < begin + size; ++at) {
        if (!owners.emplace(at, name).second) throw Error("overlap");
      }
    }
    if (!lines.eof()) throw Error("a bad line");
    return owners;
  }

  std::string folder_ = testing::TempDir() + "perfbridge-XXXXXX";
};

Code stub(std::uint64_t begin, std::uint64_t size, std::string name) {
  return {.range = {{begin}, {begin + size}}, .stub_name = std::move(name)};
}

TEST_F(Files, EachByteHasTheNameOfItsLatestOwner) {
  EXPECT_TRUE(rc::check([&] {
    PerfMap map = new_map();
    Owners expected;
    for (int step = *rc::gen::inRange(1, 60); step > 0; --step) {
      const std::uint64_t begin = *rc::gen::inRange(0x100, 0x160), size = *rc::gen::inRange(1, 40);
      const std::string name = "code" + std::to_string(step * 10);
      map.add(stub(begin, size, name));
      for (std::uint64_t at = begin; at < begin + size; ++at) expected[at] = name;
      if (*rc::gen::arbitrary<bool>()) continue;
      map.flush();
      RC_ASSERT(read_map() == expected);
    }
    map.close();
    RC_ASSERT(read_map() == expected);
    RC_ASSERT(!contains("\n" + read_file(path()).value(), "\n0"));
  }));
}

TEST_F(Files, TheMapOwnsUpToReusedAddresses) {
  PerfMap map = new_map();
  map.add(tests::example_code());
  EXPECT_EQ(map.caveat(), "");
  map.add(tests::example_code());
  map.add(tests::example_code());
  EXPECT_THAT(map.caveat(), HasSubstr("older code 2 times"));
}

TEST_F(Files, EndlessReuseDoesNotGrowTheMap) {
  PerfMap map = new_map();
  Owners expected;
  for (std::uint64_t i = 0; i < 30'000; ++i) {
    const std::uint64_t begin = 0x1000 + i * i % 2'003;
    map.add(stub(begin, 1, expected[begin] = std::string(400, 'x') + std::to_string(i)));
    if (i % 100 == 99) map.flush();
  }
  EXPECT_LT(std::filesystem::file_size(path()), 3 << 20);  // 12 MB were written.
  EXPECT_EQ(read_map(), expected);
}

TEST_F(Files, AFailedWriteLeavesWholeLines) {
  PerfMap map = new_map();
  map.add(stub(0x10, 1, "first"));
  map.flush();
  map.add(stub(0x20, 1, std::string(100, 'x')));

  std::signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{50, before.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = tests::refusal([&] { map.flush(); });
  ::setrlimit(RLIMIT_FSIZE, &before);

  EXPECT_THAT(message, HasSubstr("ulimit -f"));
  EXPECT_EQ(read_file(path()), "10 1 first\n");
}

TEST_F(Files, AMapThatAnotherProgramRewroteIsLeftAlone) {
  PerfMap map = new_map();
  map.add(stub(0x10, 1, "first"));
  map.flush();
  std::filesystem::resize_file(path(), 0);
  map.add(stub(0x10, 1, "second"));
  EXPECT_THAT(tests::refusal([&] { map.flush(); }), HasSubstr("by another program"));
  EXPECT_EQ(read_file(path()), "");
}

template <typename T>
T field(const std::string& bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, &bytes.at(offset), sizeof value);
  return value;
}

TEST_F(Files, ALineHoldsFromItsEntryToTheNext) {
  Jitdump dump(folder_ + "/new/folder", "");
  dump.add(tests::example_code());
  dump.flush();
  const std::string bytes = read_file(dump.path()).value();

  // The header has 40 bytes, and the entries start 32 bytes into the first record.
  std::vector<std::string> entries;
  std::size_t at = 72;
  for (auto count = field<std::uint64_t>(bytes, 64); count > 0; --count) {
    const std::string file = &bytes[at + 16];
    entries.push_back(std::to_string(field<std::uint64_t>(bytes, at) - 0x1000) + " " + file + ":" +
                      std::to_string(field<std::uint32_t>(bytes, at + 8)));
    at += 16 + file.size() + 1;
  }
  EXPECT_THAT(entries,
              ElementsAre("0 demo/App.java:13", "16 demo/Item.java:31", "32 demo/Cart.java:21",
                          "48 demo/Cart.java:0", "64 demo/App.java:13", "80 demo/App.java:13"));
  EXPECT_EQ(bytes.substr(at + 56),
            std::string("demo.App.run(I)V") + '\0' + std::string(96, '\x90'));
  // Code that was there before the dump counts from the dump's start.
  EXPECT_GE(field<std::uint64_t>(bytes, at + 8), field<std::uint64_t>(bytes, 24));
}

TEST_F(Files, SourcesAreThoseOfTheChosenLoads) {
  Jitdump dump(folder_, "/src");
  dump.add(tests::example_code());
  dump.add(stub(0x2000, 8, "stub"));
  dump.close();
  const Fd file = open_to_read(dump.path());
  EXPECT_THAT(sources_in_jitdump(file, {0}),
              ElementsAre("/src/demo/App.java", "/src/demo/Cart.java", "/src/demo/Item.java"));
  EXPECT_THAT(sources_in_jitdump(file, {1}), ElementsAre());
}

}  // namespace
}  // namespace jitsight::perfbridge
