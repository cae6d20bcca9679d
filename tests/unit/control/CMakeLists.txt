jitsight_unit_test(control SOURCES file_view_test.cpp obstacle_test.cpp parsing_test.cpp perf_test.cpp USES control)
