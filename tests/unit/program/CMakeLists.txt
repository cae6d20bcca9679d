jitsight_unit_test(program SOURCES bytecodes_test.cpp sources_test.cpp USES program)
