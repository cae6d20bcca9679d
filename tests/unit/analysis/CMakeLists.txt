jitsight_unit_test(analysis SOURCES summary_test.cpp tree_test.cpp USES analysis)
