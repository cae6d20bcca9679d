jitsight_unit_test(diff SOURCES collapsed_test.cpp noise_test.cpp USES analysis import)
