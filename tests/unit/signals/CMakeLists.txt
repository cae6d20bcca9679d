jitsight_unit_test(signals SOURCES fault_guard_test.cpp USES sampling)
