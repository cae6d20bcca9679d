#include "profile/find_method.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace jitsight::profile {
namespace {

// The name, or the text of the error.
std::string find(const std::string& typed) {
  Profile profile;
  for (const std::string name : {"java.util.HashMap.get", "java.util.HashMap.get", "App.run",
                                 "java.util.TreeMap.get", "com.acme.App.run", "App.runTwice"}) {
    profile.methods.push_back({name, name + "(int)"});
  }
  try {
    return find_method(profile, typed, "method");
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(FindMethod, TakesANameAsPeopleTypeIt) {
  for (const char* typed :
       {"HashMap.get", " hashmap.GET\r\n", "java/util/HashMap.get", "*Hash*", "HashMap.get(int)"}) {
    EXPECT_EQ(find(typed), "java.util.HashMap.get") << typed;
  }
  EXPECT_EQ(find("App.run"), "App.run");
}

TEST(FindMethod, ListsSeveralMatches) {
  EXPECT_TRUE(find("get").ends_with(":\n  java.util.HashMap.get\n  java.util.TreeMap.get"));
}

TEST(FindMethod, ListsTheNearestFirst) {
  EXPECT_NE(find("TreMap.get").find(":\n  java.util.TreeMap.get\n"), std::string::npos);
  EXPECT_NE(find("twice").find(":\n  App.runTwice\n"), std::string::npos);
}

}  // namespace
}  // namespace jitsight::profile
