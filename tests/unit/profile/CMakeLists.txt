jitsight_unit_test(profile SOURCES find_method_test.cpp names_test.cpp profile_test.cpp spans_test.cpp
  USES profile)
