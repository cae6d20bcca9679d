find_library(ZYDIS_LIBRARY Zydis REQUIRED)

jitsight_unit_test(x86
  SOURCES dry_run_test.cpp stack_effect_test.cpp
  USES x86_frames ${ZYDIS_LIBRARY})
