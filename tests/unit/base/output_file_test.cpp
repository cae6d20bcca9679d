#include "base/output_file.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "support/checks.h"

namespace jitsight::tests {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr Replacing recording{OutputKind::recording}, report{OutputKind::report};
constexpr Replacing forced{OutputKind::recording, true};

TEST(FileName, PatternsExpand) {
  EXPECT_EQ(expand_file_pattern("a-%p-%%p-%x%", 42), "a-42-%p-%x%");
  EXPECT_THAT(expand_file_pattern("%t", 0), testing::MatchesRegex("[0-9]{8}-[0-9]{6}"));
}

TEST(FileName, ThePidGoesBeforeTheExtension) {
  EXPECT_EQ(with_pid("out/app.data", 7), "out/app.7.data");
  EXPECT_EQ(with_pid("out.d/app", 7), "out.d/app.7");
  EXPECT_EQ(with_pid(".hidden", 7), ".hidden.7");
}

class InFolder : public testing::Test {
 protected:
  ~InFolder() override { fs::remove_all(folder); }

  OutputFile begin(const std::string& text, Replacing replacing = recording) const {
    OutputFile file = OutputFile::create(path, 7, replacing);
    write_all(std::exchange(file.fd, {}).get(), "JITSIGHT" + text);
    return file;
  }
  void write(const std::string& text) const { begin(text).commit(); }

  static void put(const std::string& file, std::string_view text) { std::ofstream(file) << text; }

  // Each file's name, and what it holds.
  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::directory_iterator(folder))
      files[entry.path().filename()] = read_file(entry.path()).value_or("");
    return files;
  }

  std::string pattern = testing::TempDir() + "jitsight-XXXXXX";
  const std::string folder = ::mkdtemp(pattern.data());
  const std::string path = folder + "/a.data";
};

TEST_F(InFolder, CheckingChangesNothing) {
  check_writable(path, recording);
  EXPECT_THAT(refusal([&] { check_writable(folder, recording); }), HasSubstr("is a folder"));
  EXPECT_THAT(refusal([&] { check_writable(path + "/b", recording); }),
              HasSubstr("does not exist"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(InFolder, AnExistingFileIsKeptAsOld) {
  write("first");
  write("second");
  EXPECT_EQ(read_file(path), "JITSIGHTsecond");
  EXPECT_EQ(read_file(path + ".old"), "JITSIGHTfirst");
}

TEST_F(InFolder, DiscardingPutsTheEarlierFileBack) {
  write("first");
  OutputFile::create(path, 7, recording).discard();
  EXPECT_EQ(read_file(path), "JITSIGHTfirst");
  EXPECT_FALSE(fs::exists(path + ".old"));
}

using Files = std::map<std::string, std::string>;

TEST_F(InFolder, AnyNumberOfFailuresLeavesBothGoodRecordings) {
  write("1");
  write("2");
  for (const char* failure : {"x", "y", "z"}) begin(failure).set_aside();
  EXPECT_EQ(contents(), (Files{{"a.data", "JITSIGHT2"},
                               {"a.data.old", "JITSIGHT1"},
                               {"a.data.failed", "JITSIGHTz"}}));
}

TEST_F(InFolder, AnotherFileIsRefusedAndSurvivesEvenForce) {
  put(path, "theirs");
  put(path + ".old", "theirs too");
  EXPECT_THAT(refusal([&] { check_writable(path, recording); }), HasSubstr("--force"));
  EXPECT_THAT(refusal([&] { write("1"); }), HasSubstr("a.data"));
  begin("1", forced).commit();
  write("2");
  write("3");
  EXPECT_EQ(contents(), (Files{{"a.data", "JITSIGHT3"},
                               {"a.data.old", "theirs too"},
                               {"a.data.old.2", "theirs"},
                               {"a.data.old.3", "JITSIGHT2"}}));
}

TEST_F(InFolder, AReportDoesNotReplaceARecording) {
  write("1");
  EXPECT_THAT(refusal([&] { check_writable(path, report); }), HasSubstr("--force"));
}

TEST_F(InFolder, PermissionsAreNoWiderThanTheOldFileOrTheUmask) {
  const mode_t before = ::umask(0);
  for (mode_t old = 0400; old <= 0777; old += 7) {
    for (const mode_t mask : {0, 022, 077}) {
      write("old");
      fs::permissions(path, fs::perms(old));
      ::umask(mask);
      write("new");
      EXPECT_EQ(mode_t(fs::status(path).permissions()), old & ~mask & 0666);
      fs::remove(path);
    }
  }
  ::umask(before);
}

TEST_F(InFolder, AFileThatIsBeingRecordedIsLeftAlone) {
  const OutputFile first = OutputFile::create(path, 7, recording);
  EXPECT_EQ(OutputFile::create(path, 8, recording).path, folder + "/a.8.data");
  EXPECT_FALSE(fs::exists(path + ".old"));
}

TEST_F(InFolder, ALinkToADescriptorIsWrittenThroughAndNotRenamed) {
  // As /dev/stdout is, when the output is redirected to a file.
  const Fd redirected(::open(path.c_str(), O_WRONLY | O_CREAT, 0600));
  const std::string link = folder + "/stdout";
  fs::create_symlink("/proc/self/fd/" + std::to_string(redirected.get()), link);
  write_all(redirected.get(), "before ");
  check_writable(link, recording);
  write_all(OutputFile::create(link, 7, recording).fd.get(), "report");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(read_file(path), "before report");
}

}  // namespace
}  // namespace jitsight::tests
