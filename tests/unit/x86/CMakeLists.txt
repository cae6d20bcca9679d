find_library(ZYDIS_LIBRARY Zydis REQUIRED)

jitsight_unit_test(x86
  SOURCES access_test.cpp dry_run_test.cpp look_ahead_test.cpp stack_effect_test.cpp
  USES arch_decode ${ZYDIS_LIBRARY})
