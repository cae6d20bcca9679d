#include "program/sources.h"

#include <filesystem>
#include <fstream>

#include "program/source_text.h"
#include "support/checks.h"

namespace jitsight::program {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(SourceText, EachOfJavasLineEndsEndsOneLine) {
  EXPECT_THAT(split_source_lines("\xef\xbb\xbf"
                                 "a\r\nb\rc\n\nd"),
              ElementsAre("a", "b", "c", "", "d"));
}

TEST(SourceText, TabsGoToTheNextStop) {
  EXPECT_THAT(split_source_lines("\tab\tc \t"), ElementsAre("    ab  c"));
}

TEST(SourceText, ALongLineIsCutBetweenCharacters) {
  const std::string start = std::string(max_line_bytes - 1, 'x') + "é";
  EXPECT_THAT(split_source_lines(start + "more"), ElementsAre(start + "..."));
}

TEST(SourceText, ThePackageIsFoundPastCommentsThatMentionOne) {
  EXPECT_EQ(declared_package({"/* This", "package is free.", "*/ // So", "package  a.b ;"}), "a.b");
  EXPECT_EQ(declared_package({"class A {", "package text;"}), "");
}

class SourceFolder : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(::mkdtemp(folder_.data())); }
  void TearDown() override { fs::remove_all(folder_); }

  void write(const std::string& file, const std::string& bytes) const {
    fs::create_directories(fs::path(path(file)).parent_path());
    std::ofstream(path(file)) << bytes;
  }
  std::string path(const std::string& file) const { return folder_ + "/" + file; }
  SourceFile find(const std::string& package) const {
    return Sources({folder_}).find(package, "A.java");
  }

 private:
  std::string folder_ = fs::temp_directory_path() / "jitsight-sources-XXXXXX";
};

TEST_F(SourceFolder, NamesakesAreToldApartByTheirPackage) {
  write("src/a/b/A.java", "package a.b;");
  write("src/b/A.java", "package b;");
  write("flat/A.java", "package c;");
  write("A.java", "class A {}");
  EXPECT_THAT(find("a.b").lines, ElementsAre("package a.b;"));
  EXPECT_THAT(find("b").lines, ElementsAre("package b;"));
  EXPECT_THAT(find("c").lines, ElementsAre("package c;"));
  EXPECT_THAT(find("").lines, ElementsAre("class A {}"));
  EXPECT_EQ(find("d").problem, "was not found");
}

TEST_F(SourceFolder, TwoVersionsInOneRootGiveNeitherAndTheFirstRootWins) {
  write("new/a/A.java", "package a; // new");
  write("old/a/A.java", "package a; // old");
  EXPECT_THAT(find("a").problem, HasSubstr("could be"));
  EXPECT_THAT(Sources({path("old"), path("new")}).find("a", "A.java").lines,
              ElementsAre("package a; // old"));
}

TEST_F(SourceFolder, EqualCopiesHiddenFoldersAndLinkLoopsAreNoObstacle) {
  write("src/a/A.java", "package a;");
  write("build/a/A.java", "package a;");
  write(".history/a/A.java", "package a; // old");
  fs::create_directory_symlink(path(""), path("src/loop"));
  EXPECT_THAT(find("a").lines, ElementsAre("package a;"));
}

TEST_F(SourceFolder, AFileOverTheLimitIsNotShown) {
  write("a/A.java", std::string(max_source_bytes + 1, '\n'));
  EXPECT_THAT(find("a").problem, HasSubstr("limit of 16 MiB"));
}

}  // namespace
}  // namespace jitsight::program
