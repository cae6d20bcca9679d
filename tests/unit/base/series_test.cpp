#include "protocol/series.h"

#include <filesystem>
#include <fstream>
#include <set>

#include "protocol/agent_status.h"
#include "protocol/settings.h"
#include "support/checks.h"

namespace jitsight::tests {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::MatchesRegex;

constexpr std::uint64_t keep = 1 << 20, file_bytes = 100 << 10;

class SeriesInFolder : public testing::Test {
 protected:
  ~SeriesInFolder() override { fs::remove_all(folder); }

  static OutputFile fill_next(Series& series) {
    OutputFile file = series.next();
    write_all(file.fd.get(), std::string(recording_magic).append(file_bytes - 8, 'x'));
    return file;
  }

  static std::vector<std::string> fill(Series& series, int count) {
    std::vector<std::string> paths;
    while (count-- > 0) paths.push_back(fill_next(series).path);
    return paths;
  }

  std::set<std::string> present() const {
    std::set<std::string> paths;
    for (const auto& entry : fs::directory_iterator(folder)) paths.insert(entry.path());
    return paths;
  }

  std::string pattern = testing::TempDir() + "jitsight-XXXXXX";
  const std::string folder = ::mkdtemp(pattern.data());
};

TEST_F(SeriesInFolder, NamesHoldThePidAndTheTimeAndSortByIt) {
  const std::string stamp = "[0-9]{8}-[0-9]{6}\\.[0-9]{3}Z-[0-9a-f]{6}";
  EXPECT_THAT(Series(folder + "/%t-%p%%.x", 42, {}).next().path,
              MatchesRegex(".*/" + stamp + "-42%\\.x"));
  EXPECT_THAT(Series(folder + "/app", 42, {}).next().path, MatchesRegex(".*/app-" + stamp));

  Series series(folder + "/app.data", 42, {});
  std::vector<std::string> paths(200);
  for (std::string& path : paths) path = series.next().path;
  EXPECT_THAT(paths[0], MatchesRegex(".*/app-" + stamp + "\\.data"));
  EXPECT_EQ(std::ranges::adjacent_find(paths, std::greater_equal()), paths.end());
}

TEST_F(SeriesInFolder, TheOldestGoAndAQuarterIsKeptFreeForTheOpenFile) {
  Series series(folder + "/app.data", 1, keep);
  const auto paths = fill(series, 20);
  // Seven files fit in three quarters, and then comes the open one.
  EXPECT_EQ(present(), std::set(paths.end() - 8, paths.end()));
}

TEST_F(SeriesInFolder, ARestartTakesOverTheFilesOfEndedRunsOnly) {
  Series ended(folder + "/app-%p.data", 1, keep), running(folder + "/app-%p.data", 22, keep);
  const auto of_ended = fill(ended, 3), of_running = fill(running, 3);
  const std::string never_written = ended.next().path;
  const OutputFile open = fill_next(running);

  Series restarted(folder + "/app-%p.data", 333, keep);
  fill(restarted, 10);
  for (const std::string& path : of_ended) EXPECT_FALSE(fs::exists(path)) << path;
  for (const std::string& path : of_running) EXPECT_TRUE(fs::exists(path)) << path;
  EXPECT_TRUE(fs::exists(open.path));
  EXPECT_FALSE(fs::exists(never_written));
}

TEST_F(SeriesInFolder, NothingElseIsDeleted) {
  const std::string stamp = "20200101-000000.000Z-abcdef";
  for (const std::string& name :
       {std::string("app.data"), "other-" + stamp + ".data", "my-app-" + stamp + ".data",
        "app-" + stamp + ".data.saved", std::string("app-20200101-000000.data")}) {
    std::ofstream(folder + "/" + name) << recording_magic;
  }
  std::ofstream(folder + "/app-" + stamp + ".data") << "no recording";
  fs::create_symlink("app.data", folder + "/app-20200101-000000.001Z-abcdef.data");
  fs::create_directory(folder + "/app-20200101-000000.002Z-abcdef.data");
  const auto others = present();

  Series series(folder + "/app.data", 1, keep);
  fill(series, 20);
  EXPECT_THAT(present(), testing::IsSupersetOf(others));
}

TEST_F(SeriesInFolder, WhatCannotHoldASeriesIsRefused) {
  for (const std::string& path : {folder, folder + "/", std::string("/dev/null")}) {
    EXPECT_THAT(refusal([&] { Series(path, 1, {}); }), HasSubstr("not a plain file"));
  }
  EXPECT_THAT(refusal([&] { Series(folder + "/absent/a", 1, {}); }), HasSubstr("does not exist"));
  Series series(folder + "/a", 1, keep);
  fs::remove_all(folder);
  EXPECT_THAT(refusal([&] { series.next(); }), HasSubstr("its folder has gone"));
}

TEST(Limits, TheyReachTheAgent) {
  const Limits limits =
      parse_settings(to_option_string(parse_settings("Rotate=90, keep=2 GB,max_memory=64M")))
          .limits;
  EXPECT_EQ(limits.rotate, 90s);
  EXPECT_EQ(limits.keep, 2ULL << 30);
  EXPECT_EQ(limits.max_memory, 64U << 20);
}

TEST(AgentStatus, NeitherANameNorAnOlderLongerTextAddsAField) {
  AgentStatus status;
  status.file = "/a\nproblem: none";
  status.elapsed = -3s;
  status.samples = 7;
  const AgentStatus read = AgentStatus::parse(status.to_text() + "\nlost: 9\n");
  EXPECT_EQ(read.file, "/a?problem: none");
  EXPECT_EQ(read.problem, "");
  EXPECT_EQ(read.elapsed, -3s);
  EXPECT_EQ(read.samples, 7U);
  EXPECT_EQ(read.lost, 0U);
}

}  // namespace
}  // namespace jitsight::tests
