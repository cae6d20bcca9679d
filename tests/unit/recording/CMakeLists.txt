jitsight_unit_test(recording SOURCES format_test.cpp USES recording)
