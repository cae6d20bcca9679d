jitsight_unit_test(base SOURCES bytecodes_test.cpp events_test.cpp output_file_test.cpp parsing_test.cpp series_test.cpp
  trace_patterns_test.cpp USES protocol)
