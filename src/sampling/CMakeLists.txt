# `sampling` runs in signal handlers, under the rules at the top of handler.h. `sampling_setup`
# starts and stops what sends the signals.
jitsight_module(sampling
  SOURCES catalog.cpp guarded_memory_x86.cpp handler.cpp ring.cpp walker.cpp USES hotspot native)
jitsight_module(sampling_setup SOURCES cpu_clock.cpp signals.cpp wall_clock.cpp USES sampling)
