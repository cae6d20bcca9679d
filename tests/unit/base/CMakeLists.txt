jitsight_unit_test(base SOURCES output_file_test.cpp parsing_test.cpp USES base)
