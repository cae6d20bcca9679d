#include "profile/names.h"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <iconv.h>

#include <random>

#include "base/name_search.h"
#include "base/text.h"
#include "profile/pattern.h"

namespace jitsight::profile {
namespace {

std::string random_text(std::mt19937& random, std::string_view alphabet) {
  std::string text(random() % 9, ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

TEST(Names, ModifiedUtf8BecomesUtf8) {
  EXPECT_EQ(clean_text("é日\xed\xa0\xbd\xed\xb8\x80 😀"), "é日😀 😀");
  EXPECT_EQ(clean_text("a\xc0\x80z"), "a?z");
  EXPECT_EQ(clean_text("\xed\xa0\xbdz\xe6\x97"), "?z?");
  EXPECT_EQ(clean_text(std::string(5000, 'a')), std::string(max_name_bytes, 'a') + "...");
}

TEST(Names, AnyBytesBecomeAFrameThatIconvAccepts) {
  std::mt19937 random(1);
  iconv_t converter = ::iconv_open("UTF-16LE", "UTF-8");
  for (int i = 0; i < 50'000; ++i) {
    std::string frame = clean_frame(
        random_text(random, "a;\n\x80\x85\x90\xa0\xa8\xbf\xc0\xc2\xe0\xe2\xed\xf0\xf4\xff"));
    ASSERT_FALSE(contains(frame, ";"));
    ASSERT_EQ(printable(frame), frame);
    char converted[64], *from = frame.data(), *to = converted;
    std::size_t left = frame.size(), room = sizeof converted;
    ASSERT_EQ(::iconv(converter, &from, &left, &to, &room), 0U);
  }
  ::iconv_close(converter);
}

TEST(Names, GeneratedClassesLoseOnlyTheirChangingPart) {
  for (const char* name :
       {"a/Foo$$Lambda$12/0x0000000800c01000", "a/Foo$$Lambda+0x00007f3c", "a/Foo$$Lambda$3+0x0800",
        "a/Foo$$Lambda$1/12345", "a/Foo$$Lambda$1", "a/Foo$$Lambda.0x0800"}) {
    EXPECT_EQ(java_class_name(name), "a.Foo$$Lambda") << name;
  }
  EXPECT_EQ(java_class_name("java/lang/invoke/LambdaForm$MH+0x0800"),
            "java.lang.invoke.LambdaForm$MH");
  EXPECT_EQ(java_class_name("a/Foo$1"), "a.Foo$1");
  EXPECT_EQ(java_class_name("v2/X509"), "v2.X509");
}

TEST(Names, ADescriptorBecomesJavaTypes) {
  const Method method =
      java_method({{}, "a/B", "<init>", "(I[[JLjava/lang/String;[La/C;Z)V", "", {}});
  EXPECT_EQ(method.name, "a.B.<init>");
  EXPECT_EQ(method.signature, "a.B.<init>(int, long[][], java.lang.String, a.C[], boolean)");
}

TEST(Names, ANativeFunctionLosesItsParametersAndReturnType) {
  const std::pair<const char*, const char*> cases[] = {
      {"f", "f"},
      {"memcpy@@GLIBC_2.14", "memcpy"},
      {"wait.constprop.0", "wait"},
      {"_Znonsense", "_Znonsense"},
      {"_ZNK3Foo3barEPFviE", "Foo::bar"},
      {"_ZN3FooclEi", "Foo::operator()"},
      {"_ZN3Foo3barEv.cold", "Foo::bar"},
      {"_ZN12_GLOBAL__N_13runEv", "(anonymous namespace)::run"},
      {"_ZN3Foo3getIjEEPKcT_", "Foo::get<unsigned int>"},
      {"_ZN3FooltIiEEbT_", "Foo::operator< <int>"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(native_function(symbol, "").name, name);
  EXPECT_EQ(native_function("_ZNK3Foo3barEi", "").signature, "Foo::bar(int) const");
}

TEST(Names, ASymbolThatWouldExpandToGigabytesStaysMangled) {
  // Each parameter is a template of two copies of the one before.
  std::string symbol = "_Z1f1AIiiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    symbol += std::string("S_IS") + earlier + "_S" + earlier + "_E";
  }
  EXPECT_EQ(native_function(symbol, "").name, symbol);
}

TEST(Glob, AgreesWithFnmatch) {
  std::mt19937 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const std::string glob = random_text(random, "ab*?"), text = random_text(random, "ab");
    ASSERT_EQ(glob_matches(glob, text), ::fnmatch(glob.c_str(), text.c_str(), 0) == 0)
        << glob << " " << text;
  }
}

TEST(Glob, BracketsArePlainAndAQuestionMarkIsOneCharacter) {
  EXPECT_TRUE(glob_matches("[libc.so*]", "[libc.so.6]"));
  EXPECT_TRUE(glob_matches("a?c", "a日c"));
}

TEST(Glob, AMethodMatchesFromADotOnAndLooselyOnlyAsALastResort) {
  Profile profile;
  profile.methods = {{"a.Map.get", "a.Map.get(int)"},
                     {"a.HashMap.get", "a.HashMap.get(a.Key)"},
                     {"Map::Get", "Map::Get()"}};
  using Matches = std::vector<bool>;
  EXPECT_EQ(matching_methods(profile, {"Map.get"}), (Matches{true, false, false}));
  EXPECT_EQ(matching_methods(profile, {"Get"}), (Matches{false, false, true}));
  EXPECT_EQ(matching_methods(profile, {" GET "}), (Matches{true, true, true}));
  EXPECT_EQ(matching_methods(profile, {"get(*Key)"}), (Matches{false, true, false}));
  EXPECT_EQ(matching_methods(profile, {"*Key*"}), (Matches{false, false, false}));
}

}  // namespace
}  // namespace jitsight::profile
