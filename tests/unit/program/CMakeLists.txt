jitsight_unit_test(program SOURCES sources_test.cpp USES program)
