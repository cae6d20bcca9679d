jitsight_unit_test(perfbridge SOURCES files_test.cpp naming_test.cpp USES perfbridge)
