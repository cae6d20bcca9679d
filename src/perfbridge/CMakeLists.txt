jitsight_module(perfbridge
  SOURCES jitdump.cpp jitdump_sources.cpp naming.cpp options.cpp perf_map.cpp record_file.cpp)
