jitsight_unit_test(recording SOURCES definitions_test.cpp format_test.cpp USES recording)
