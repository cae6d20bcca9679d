jitsight_unit_test(untrusted SOURCES mutations_test.cpp USES fuzzing)
