#include "control/process/file_view.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace jitsight::control {
namespace {

namespace fs = std::filesystem;

// FOLDER/secret lies outside, and FOLDER/root is the root of the process.
class FileViewTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "jitsight-XXXXXX";
    ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    root = folder / "root";
    fs::create_directories(root / "home");
    std::ofstream(folder / "secret") << "outside";
    std::ofstream(root / "secret") << "inside";
  }
  void TearDown() override { fs::remove_all(folder); }

  FileView view(const User& user = {::geteuid(), ::getegid(), {}}) const {
    return {root, "/home", user};
  }

  fs::path folder, root;
};

TEST_F(FileViewTest, RelativePathsStartAtTheWorkingFolder) {
  EXPECT_EQ(view().read("./../secret"), "inside");
  EXPECT_EQ(view().read("secret"), std::nullopt);
}

TEST_F(FileViewTest, NoLinkOrDotsLeadOutOfTheRoot) {
  fs::create_symlink("/secret", root / "home/absolute");
  fs::create_symlink("../../secret", root / "home/relative");
  fs::create_symlink(folder, root / "tmp");
  EXPECT_EQ(view().read("/../secret"), "inside");
  EXPECT_EQ(view().read("/home/absolute"), "inside");
  EXPECT_EQ(view().read("/home/relative"), "inside");
  EXPECT_FALSE(view().find("/tmp"));
}

TEST_F(FileViewTest, ALoopOfLinksAndAFifoDoNotHang) {
  fs::create_symlink("loop", root / "loop");
  ASSERT_EQ(::mkfifo((root / "fifo").c_str(), 0666), 0);
  EXPECT_EQ(view().read("/loop"), std::nullopt);
  EXPECT_EQ(view().read("/fifo"), std::nullopt);
}

TEST_F(FileViewTest, DevicesAndTheFilesOfProcAreNotRead) {
  const FileView machine("/", "/", {::geteuid(), ::getegid(), {}});
  EXPECT_FALSE(machine.open("/dev/zero"));
  EXPECT_EQ(machine.read("/proc/version"), "");
}

TEST(HelperProcess, PassesOnErrnoAndErrors) {
  const HelperProcess helper(User{::geteuid(), ::getegid(), {}});
  EXPECT_FALSE(helper.attempt([] { return ::rmdir("/dev/null/none") == 0; }));
  EXPECT_EQ(errno, ENOTDIR);
  EXPECT_THROW(helper.attempt([]() -> bool { throw Error("no."); }), Error);
}

TEST(HelperProcess, CannotBecomeRootAgain) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  const HelperProcess helper(User{65534, 65534, {}});
  EXPECT_TRUE(helper.attempt([] { return ::getuid() == 65534 && ::getgroups(0, nullptr) == 0; }));
  EXPECT_FALSE(helper.attempt([] { return ::seteuid(0) == 0; }));
  EXPECT_FALSE(HelperProcess(User{uid_t(-1), gid_t(-1), {}}).attempt([] { return true; }));
}

TEST(ContainerId, ComesFromTheNamesThatRuntimesGiveToCgroups) {
  const std::string id = "0123456789ab" + std::string(52, 'c'), outer(64, 'f');
  for (const std::string& cgroup :
       {"12:cpu:/docker/" + id + "\n", "0::/system.slice/docker-" + id + ".scope\n",
        "0::/docker/" + outer + "/kubepods-pod12ab_34.slice/cri-containerd-" + id + ".scope\n"}) {
    EXPECT_EQ(container_id(cgroup), "0123456789ab") << cgroup;
  }
  EXPECT_EQ(container_id("0::/user.slice/user-1000.slice/session-2.scope\n"), "");
  EXPECT_EQ(container_id("0::/" + id + "0"), "");
}

TEST_F(FileViewTest, RootHasOnlyTheUsersRights) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  const User nobody{65534, 65534, {}};
  fs::permissions(root, fs::perms(0755));
  fs::permissions(root / "secret", fs::perms(0644));
  EXPECT_EQ(view(nobody).read("/secret"), "inside");
  fs::permissions(root / "secret", fs::perms(0640));
  EXPECT_EQ(view(nobody).read("/secret"), std::nullopt);
  EXPECT_EQ(view().read("/secret"), "inside");
}

}  // namespace
}  // namespace jitsight::control
