jitsight_unit_test(analysis SOURCES repair_test.cpp proportion_test.cpp summary_test.cpp tree_test.cpp waste_test.cpp
  latencies_test.cpp own_code_test.cpp verification_test.cpp
  USES analysis)
