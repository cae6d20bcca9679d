#include "base/output_file.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "support/checks.h"

namespace jitsight::tests {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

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

  void write(std::string_view text) const { write_all(OutputFile::create(path, 7).fd.get(), text); }

  std::string pattern = testing::TempDir() + "jitsight-XXXXXX";
  const std::string folder = ::mkdtemp(pattern.data());
  const std::string path = folder + "/a.data";
};

TEST_F(InFolder, CheckingChangesNothing) {
  check_writable(path);
  EXPECT_THAT(refusal([&] { check_writable(folder); }), HasSubstr("is a folder"));
  EXPECT_THAT(refusal([&] { check_writable(path + "/b"); }), HasSubstr("does not exist"));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(InFolder, AnExistingFileIsKeptAsOld) {
  write("first");
  write("second");
  EXPECT_EQ(read_file(path), "second");
  EXPECT_EQ(read_file(path + ".old"), "first");
}

TEST_F(InFolder, DiscardingPutsTheEarlierFileBack) {
  write("first");
  OutputFile::create(path, 7).discard();
  EXPECT_EQ(read_file(path), "first");
  EXPECT_FALSE(fs::exists(path + ".old"));
}

TEST_F(InFolder, AFileThatIsBeingRecordedIsLeftAlone) {
  const OutputFile first = OutputFile::create(path, 7);
  EXPECT_EQ(OutputFile::create(path, 8).path, folder + "/a.8.data");
  EXPECT_FALSE(fs::exists(path + ".old"));
}

TEST_F(InFolder, ALinkToADescriptorIsWrittenThroughAndNotRenamed) {
  // As /dev/stdout is, when the output is redirected to a file.
  const Fd redirected(::open(path.c_str(), O_WRONLY | O_CREAT, 0600));
  const std::string link = folder + "/stdout";
  fs::create_symlink("/proc/self/fd/" + std::to_string(redirected.get()), link);
  write_all(redirected.get(), "before ");
  check_writable(link);
  write_all(OutputFile::create(link, 7).fd.get(), "report");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(read_file(path), "before report");
}

}  // namespace
}  // namespace jitsight::tests
