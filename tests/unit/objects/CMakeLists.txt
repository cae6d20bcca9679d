jitsight_unit_test(objects SOURCES findings_test.cpp sampling_test.cpp USES analysis sampling)
