# Other modules include these headers as "arch/NAME.h". Each folder below implements a part of the
# module of its name, and is built with that module.
jitsight_module(arch_frames SOURCES dry_run.cpp encoding.cpp stack_effect.cpp)
jitsight_module(arch_decode
  SOURCES access.cpp look_ahead.cpp look_ahead_floating.cpp look_ahead_integer.cpp
          nearby_access.cpp USES arch_frames)

find_library(ZYDIS_LIBRARY Zydis REQUIRED)
jitsight_module(arch_print SOURCES print.cpp USES ${ZYDIS_LIBRARY})
