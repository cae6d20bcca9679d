// What is read from other processes: their counters, options, status and replies.
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <random>

#include "base/error.h"
#include "control/attach/attach.h"
#include "control/process/java_options.h"
#include "control/process/jvm.h"
#include "control/process/perf_data.h"
#include "control/record/launch.h"

namespace jitsight::control {
namespace {

using Words = std::vector<std::string>;
using Texts = std::map<std::string, std::string, std::less<>>;

void put_word(std::string& bytes, std::size_t offset, std::size_t value) {
  const auto word = std::uint32_t(value);
  std::memcpy(&bytes[offset], &word, sizeof word);
}

// A 32-byte prologue, then for each counter a 20-byte header, its name and its value.
std::string perf_data_with(const Texts& counters) {
  std::string bytes = std::string("\xca\xfe\xc0\xc0\1\2\0\1", 8) + std::string(24, '\0');
  put_word(bytes, 24, bytes.size());
  put_word(bytes, 28, counters.size());
  for (const auto& [name, value] : counters) {
    std::string entry = std::string(20, '\0') + name + '\0' + value + '\0';
    put_word(entry, 0, entry.size());
    put_word(entry, 4, 20);
    put_word(entry, 16, 20 + name.size() + 1);
    bytes += entry;
  }
  return bytes;
}

const std::string counters = perf_data_with({{"java.property.java.version", "21.0.1"},
                                             {"sun.gc.cause", "No GC"},
                                             {"sun.rt.javaCommand", "app.Main --port 80"},
                                             {"sun.rt.jvmCapabilities", "0100"}});

TEST(PerfData, GivesVersionCommandAndAttachSetting) {
  const PerfData data = PerfData::parse(counters).value();
  EXPECT_TRUE(data.started);
  EXPECT_EQ(data.version, "21.0.1");
  EXPECT_EQ(data.command, "app.Main --port 80");
  EXPECT_EQ(data.attach_enabled, false);
}

TEST(PerfData, ACutFileLeavesTheAttachSettingUnknown) {
  for (std::size_t length = 0; length < counters.size(); ++length) {
    const auto data = PerfData::parse(counters.substr(0, length));
    EXPECT_FALSE(data && data->attach_enabled) << length;
  }
}

TEST(PerfData, DamagedOffsetsNeverReachOutsideTheFile) {
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes = counters;
    put_word(bytes, 8 + random() % (bytes.size() - 12), random() >> random() % 32);
    const PerfData data = PerfData::parse(bytes).value();
    ASSERT_NE(bytes.find(data.version), std::string::npos);
    ASSERT_NE(bytes.find(data.command), std::string::npos);
  }
}

TEST(MainOf, IsTheFirstWordAfterTheLaunchersOptions) {
  EXPECT_EQ(main_of({"java", "-Xmx1g", "-cp", "lib", "app.Main", "run"}), "app.Main");
  EXPECT_EQ(main_of({"/jdk/bin/java", "-jar", "my app.jar", "-jar", "x"}), "my app.jar");
  EXPECT_EQ(main_of({"java", "-p", "mods", "-m", "shop/app.Main"}), "shop/app.Main");
  EXPECT_EQ(main_of({"java", "--module=shop/app.Main", "run"}), "shop/app.Main");
}

TEST(MainOf, IsNotGuessed) {
  EXPECT_EQ(main_of({"java", "@arguments", "secret"}), "");
  EXPECT_EQ(main_of({"javac", "Main.java"}), "");
  EXPECT_EQ(main_of({"java", "-version"}), "");
  EXPECT_EQ(main_of({}), "");
}

OptionSearch search(const Words& command_line, const Words& environment, const Texts& files = {}) {
  return search_options("+Off", command_line, environment, [&](std::string_view path) {
    return files.contains(path) ? std::optional(files.find(path)->second) : std::nullopt;
  });
}

TEST(SearchOptions, FollowsFilesThatNameFiles) {
  const Texts files{{"a b", "-Xint\n-XX:Flags=flags @a\\ b"}, {"flags", "+Off\r\n"}};
  EXPECT_TRUE(search({"java", "Main"}, {"JDK_JAVA_OPTIONS=-ea \"@a b\""}, files).found);
}

TEST(SearchOptions, SeesWhatAToolPassesToItsJvm) {
  EXPECT_TRUE(search({"javac", "-J-XX:+Off"}, {}).found);
}

TEST(SearchOptions, IgnoresTheApplicationsArgumentsAndOtherVariables) {
  const OptionSearch result = search({"java", "Main", "-XX:+Off", "@user"}, {"OPTIONS=-XX:+Off"});
  EXPECT_FALSE(result.found);
  EXPECT_EQ(result.unreadable_file, "");
}

TEST(SearchOptions, NamesAFileThatItCannotRead) {
  EXPECT_EQ(search({"java", "@loop", "Main"}, {}, {{"loop", "@loop @gone"}}).unreadable_file,
            "gone");
}

TEST(IsCalled, TakesWholeNamesInAnyCase) {
  EXPECT_TRUE(is_called("com.shop.Main", "com.shop.Main"));
  EXPECT_TRUE(is_called("com.shop.Main", "main"));
  EXPECT_TRUE(is_called("/opt/Shop-1.2.jar", "shop-1.2.jar"));
  EXPECT_TRUE(is_called("/opt/Shop-1.2.jar", "shop-1.2"));
  EXPECT_FALSE(is_called("/opt/Shop-1.2.jar", "jar"));
  EXPECT_FALSE(is_called("com.shop.MainTest", "Main"));
}

TEST(ProcessStatus, HasEffectiveIdsTheInnermostPidAndTheQuitBit) {
  const auto status = ProcessStatus::parse(
      "Name:\tjava\nState:\tS (sleeping)\nTgid:\t700\nPid:\t700\nUid:\t1\t2\t3\t4\n"
      "Gid:\t5\t6\t7\t8\nGroups:\t20 30 \nNSpid:\t700\t40\t1\nSigCgt:\t0000000000000004\n");
  EXPECT_EQ(status.user.uid, 2U);
  EXPECT_EQ(status.user.gid, 6U);
  EXPECT_EQ(status.user.groups, (std::vector<gid_t>{20, 30}));
  EXPECT_EQ(status.inner_pid, 1);
  EXPECT_TRUE(status.catches_quit);
  EXPECT_FALSE(ProcessStatus::parse("SigCgt:\tfffffffffffffffb\n").catches_quit);
}

TEST(LoadReply, SuccessIsOnTheSecondLine) {
  EXPECT_EQ(load_failure("0\n0\n"), std::nullopt);
  EXPECT_EQ(load_failure("0\nreturn code: 0\n"), std::nullopt);
  EXPECT_EQ(load_failure("0\nreturn code: 1\n"), "return code: 1");
  EXPECT_EQ(load_failure("0\nx.so was not loaded.\nNo\033such file.\n"),
            "x.so was not loaded. No?such file");
  EXPECT_NE(load_failure("-1\n"), std::nullopt);
  EXPECT_NE(load_failure(""), std::nullopt);
}

TEST(AgentOption, RefusesAPathThatTheJvmWouldCutShort) {
  EXPECT_EQ(agent_option("/a/x.so", "@n"), "-agentpath:/a/x.so=control=@n");
  EXPECT_THROW(agent_option("/a=b/x.so", "@n"), Error);
}

}  // namespace
}  // namespace jitsight::control
