jitsight_unit_test(profile SOURCES names_test.cpp profile_test.cpp USES profile)
