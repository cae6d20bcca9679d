#include "control/attach/obstacle.h"

#include <gtest/gtest.h>

namespace jitsight::control {
namespace {

constexpr uid_t root = 0, owner = 1000, stranger = 1001;

Jvm willing_jvm() {
  Jvm jvm;
  jvm.pid = jvm.status.thread_group = 700;
  jvm.status.state = 'S';
  jvm.status.user.uid = owner;
  jvm.status.catches_quit = true;
  jvm.runtime = Runtime::hotspot;
  jvm.started = true;
  jvm.attach = AttachSetting::enabled;
  return jvm;
}

TEST(Obstacle, OnlyItsOwnerAndRootMayAttach) {
  EXPECT_FALSE(obstacle_to_attach(willing_jvm(), owner));
  EXPECT_FALSE(obstacle_to_attach(willing_jvm(), root));
  EXPECT_EQ(obstacle_to_attach(willing_jvm(), stranger).value().label, "other user");
}

TEST(Obstacle, AnyOneDoubtForbidsTheSignal) {
  const std::vector<void (*)(Jvm&)> doubts{
      [](Jvm& jvm) { jvm.runtime = Runtime::none; },
      [](Jvm& jvm) { jvm.runtime = Runtime::hidden; },
      [](Jvm& jvm) { jvm.runtime = Runtime::openj9; },
      [](Jvm& jvm) { jvm.musl = true; },
      [](Jvm& jvm) { jvm.started = false; },
      [](Jvm& jvm) { jvm.lost_socket = true; },
      [](Jvm& jvm) { jvm.attach = AttachSetting::disabled; },
      [](Jvm& jvm) { jvm.attach = AttachSetting::unknown; },
      [](Jvm& jvm) { jvm.status.catches_quit = false; },
      [](Jvm& jvm) { jvm.status.state = 'T'; },
      [](Jvm& jvm) { jvm.status.thread_group = 699; },
  };
  for (std::size_t i = 0; i < doubts.size(); ++i) {
    Jvm jvm = willing_jvm();
    doubts[i](jvm);
    EXPECT_TRUE(obstacle_to_attach(jvm, root)) << "doubt " << i;
  }
}

TEST(Obstacle, AJvmWithASocketNeedsNoSignal) {
  Jvm jvm = willing_jvm();
  jvm.status.catches_quit = false;
  jvm.attach = AttachSetting::unknown;
  jvm.has_socket = true;
  EXPECT_FALSE(obstacle_to_attach(jvm, owner));
}

}  // namespace
}  // namespace jitsight::control
