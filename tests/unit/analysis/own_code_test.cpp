#include "analysis/core/own_code.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/findings/bytecode_idioms.h"
#include "analysis/findings/jit_options.h"
#include "support/checks.h"
#include "support/recorded.h"

namespace jitsight::analysis {
namespace {

using testing::ElementsAre;
using Classes = std::vector<std::pair<std::string, std::string>>;  // Each with its origin.

// The classes whose one sampled method is own code.
std::vector<std::string> own_of(const std::string& main, const std::string& main_class,
                                const Classes& classes,
                                const std::vector<std::string>& globs = {}) {
  tests::Recorded recorded;
  recorded.contents.process.main = main;
  recorded.contents.process.main_class = main_class;
  for (const auto& [holder, origin] : classes) {
    recorded.sample({recorded.java("run")});
    recorded.contents.methods.back().holder = holder;
    if (!origin.empty())
      recorded.contents.packages.push_back(
          {std::string(recording::Package::name_in(holder)), origin});
  }
  profile::Profile profile = recorded.load();
  mark_own_code(profile, globs);
  std::vector<std::string> own;
  for (const profile::Method& method : profile.methods) {
    if (method.is_own) own.push_back(method.symbol.holder);
  }
  return own;
}

TEST(OwnCode, APlainJarIsAllOwnAndSoAreTheOwnersOtherJars) {
  EXPECT_THAT(own_of("app.jar", "com/acme/shop/Main",
                     {{"com/acme/shop/Cart", "file:/srv/app.jar"},
                      {"model/Item", "file:/srv/app.jar"},
                      {"com/acme/billing/Bill", "file:/srv/lib/billing.jar"},
                      {"org/other/Tool", "file:/srv/lib/tool.jar"},
                      {"java/util/HashMap", ""}}),
              ElementsAre("com/acme/shop/Cart", "model/Item", "com/acme/billing/Bill"));
}

TEST(OwnCode, AFatJarHoldsLibrariesToo) {
  const std::string jar = "file:/srv/all.jar";
  EXPECT_THAT(own_of("/srv/all.jar", "io/github/ada/Main",
                     {{"io/github/ada/web/Page", jar},
                      {"io/github/bob/Lib", jar},
                      {"kotlin/Unit", jar},
                      {"io/github/ada/shaded/guava/List", jar},
                      {"net/unheard/Of", jar}}),
              ElementsAre("io/github/ada/web/Page"));
}

TEST(OwnCode, InSpringBootAndInAWarItIsTheFolderOfClasses) {
  EXPECT_THAT(own_of("shop.jar", "org/springframework/boot/loader/launch/JarLauncher",
                     {{"org/springframework/boot/loader/launch/JarLauncher", "file:/shop.jar"},
                      {"shop/Orders", "jar:nested:/shop.jar/!BOOT-INF/classes/!/"},
                      {"shop/Orders$$SpringCGLIB$$0", ""},
                      {"com/zaxxer/Pool", "jar:nested:/shop.jar/!BOOT-INF/lib/HikariCP.jar!/"}}),
              ElementsAre("shop/Orders"));
  EXPECT_THAT(own_of("org.apache.catalina.startup.Bootstrap", "",
                     {{"org/apache/catalina/startup/Bootstrap", "file:/tomcat/bin/bootstrap.jar"},
                      {"de/acme/Servlet", "file:/tomcat/webapps/a/WEB-INF/classes/"},
                      {"de/other/Lib", "file:/tomcat/webapps/a/WEB-INF/lib/lib.jar"}}),
              ElementsAre("de/acme/Servlet"));
}

TEST(OwnCode, UnderATestRunnerItIsTheFolders) {
  EXPECT_THAT(own_of("org.junit.runner.JUnitCore", "",
                     {{"org/junit/runner/JUnitCore", "file:/m2/junit.jar"},
                      {"com/acme/ShopTest", "file:/src/target/test-classes/"}}),
              ElementsAre("com/acme/ShopTest"));
}

TEST(OwnCode, AGlobWorksAsPeopleTypeIt) {
  const Classes classes{{"com/acme/Cart", ""}, {"com/acme/Cart$Line", ""}, {"com/acmeco/Tool", ""}};
  for (const char* typed :
       {"com.acme", " com.acme.* ", "com/acme/**", "COM.ACME.", "Cart", "com.acme.Cart", "acme"})
    EXPECT_THAT(own_of("", "", classes, {typed}),
                ElementsAre("com/acme/Cart", "com/acme/Cart$Line"))
        << typed;
}

TEST(JitOptions, ReadsEachSpellingOfACompileCommand) {
  for (const char* command : {"exclude,a/B.c", "Exclude,a.B::c", "exclude a/B c",
                              "quiet\nexclude,*B.c(I)V", "compileonly,x.*::*"}) {
    profile::Profile profile;
    profile.sources.emplace_back().process.compile_commands = command;
    const JitOptions options(profile);
    EXPECT_TRUE(options.excludes({"a.B.c", ""})) << command;
    EXPECT_FALSE(options.excludes({"x.B.d", ""})) << command;
  }
}

RC_GTEST_PROP(BytecodeIdioms, AnyBytesGiveRangesInsideThem,
              (const std::vector<std::uint8_t>& choices)) {
  // The loads, stores, branches and calls that the idioms are made of, and their operands.
  constexpr std::uint8_t alphabet[] = {0,   1,   21,  25,  42,  43,  46,  50,  58,  76, 132,
                                       148, 153, 154, 160, 166, 167, 182, 186, 250, 255};
  recording::Body body;
  for (const std::uint8_t choice : choices)
    body.bytecodes += char(alphabet[choice % std::size(alphabet)]);
  for (const auto& ranges : {find_searches(body), find_appends(body)}) {
    for (const BciRange range : ranges)
      RC_ASSERT(range.first <= range.last && range.last < std::ssize(body.bytecodes));
  }
  RC_ASSERT(!borrows_from_queue(body));  // It names no queue.
}

}  // namespace
}  // namespace jitsight::analysis
