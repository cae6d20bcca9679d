#include "perfbridge/naming.h"

#include "perfbridge/example.h"
#include "perfbridge/options.h"
#include "support/checks.h"

namespace jitsight::perfbridge {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string name_at(std::uint64_t address, std::string options) {
  for (const auto& entry : map_entries(tests::example_code(), Options::extract(options).naming)) {
    if (entry.range.contains({address})) return entry.name;
  }
  return "(none)";
}

TEST(Naming, SpellsMethodsAsPerfMapAgentDoes) {
  EXPECT_EQ(name_at(0x1010, ""), "Ldemo/App;::run");
  EXPECT_EQ(name_at(0x1010, "msig"), "Ldemo/App;::run(I)V");
  EXPECT_EQ(name_at(0x1010, "sourcepos"), "Ldemo/App;::run(App.java:12)");
  EXPECT_EQ(name_at(0x1010, "dottedclass"), "Ldemo.App;::run");
  EXPECT_EQ(name_at(0x1010, "cleanclass dottedclass"), "demo.App::run");
  EXPECT_EQ(name_at(0x1010, "annotate_java_frames"), "Ldemo/App;::run_[j]");
  EXPECT_EQ(name_at(0x1010, "unfold,annotate_java_frames"), "Ldemo/Item;::cost in Ldemo/App;::run");
  EXPECT_EQ(name_at(0x1010, "unfoldsimple"), "Ldemo/Item;::cost");
  EXPECT_EQ(name_at(0x1020, "unfoldsimple,unfoldall,annotate_java_frames"),
            "Ldemo/App;::run_[j]->Ldemo/Cart;::sum_[i]");
  EXPECT_EQ(name_at(0x1010, "unfoldall,cleanclass,use_semicolon_unfold_delimiter"),
            "demo/App::run;demo/Cart::sum;demo/Item::cost");
}

TEST(Naming, ARecordDescribesTheBytesBeforeItsAddress) {
  EXPECT_EQ(name_at(0x100f, "unfoldsimple"), "Ldemo/App;::run");
  EXPECT_EQ(name_at(0x101f, "unfoldsimple"), "Ldemo/Item;::cost");
  EXPECT_EQ(name_at(0x1020, "unfoldsimple"), "Ldemo/Cart;::sum");
  EXPECT_EQ(name_at(0x1030, "unfoldsimple"), "Ldemo/App;::run");
  EXPECT_EQ(name_at(0x105f, "unfoldsimple"), "Ldemo/App;::run");
  EXPECT_EQ(name_at(0x1060, "unfoldsimple"), "(none)");
}

TEST(Naming, ASourcePathStaysInItsPackage) {
  EXPECT_EQ(source_path({"demo/App$1", "", "", "App.java"}), "demo/App.java");
  EXPECT_EQ(source_path({"App", "", "", "App.java"}), "App.java");
  EXPECT_EQ(source_path({"demo/App", "", "", "../../etc/pass\nwd"}), "demo/pass?wd");
  EXPECT_EQ(source_path({"demo/App", "", "", ".."}), "");
}

TEST(Options, LeaveARecordingsOptionsAlone) {
  std::string text = "event=cpu,duration=5,file=unfold";
  EXPECT_FALSE(Options::extract(text).any());
  EXPECT_EQ(text, "event=cpu,duration=5,file=unfold");

  text = " JitDump , event=wall,duration=5,verbose=INFO,";
  const Options options = Options::extract(text);
  EXPECT_TRUE(options.dump && !options.map && !options.older_tool);
  EXPECT_EQ(options.duration, 5s);
  EXPECT_EQ(options.verbosity, Verbosity::info);
  EXPECT_EQ(text, " event=wall,");
}

TEST(Options, AnOlderToolsStringChoosesItsFile) {
  std::string text = "verbose=0,duration=-1";
  const Options options = Options::extract(text);
  EXPECT_TRUE(options.dump && options.older_tool && !options.map && !options.duration);
  text = "msig";
  EXPECT_TRUE(Options::extract(text).map);
  text = "directory=";
  EXPECT_THAT(tests::refusal([&] { Options::extract(text); }), HasSubstr("is empty"));
}

}  // namespace
}  // namespace jitsight::perfbridge
