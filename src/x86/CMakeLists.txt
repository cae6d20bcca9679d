jitsight_module(x86_frames SOURCES dry_run.cpp encoding.cpp stack_effect.cpp)
jitsight_module(x86_decode
  SOURCES access.cpp look_ahead.cpp look_ahead_floating.cpp look_ahead_integer.cpp
          nearby_access.cpp USES x86_frames)

find_library(ZYDIS_LIBRARY Zydis REQUIRED)
jitsight_module(x86_print SOURCES print.cpp USES ${ZYDIS_LIBRARY})
