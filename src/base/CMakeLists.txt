jitsight_module(base SOURCES bytecodes.cpp channel.cpp file.cpp output_file.cpp own_output.cpp perf_probe.cpp settings.cpp text.cpp time.cpp
  amount.cpp counter_names.cpp counters.cpp jxperf_options.cpp
  agent_status.cpp recording_limits.cpp series.cpp USES ${CMAKE_DL_LIBS})
target_compile_definitions(base PUBLIC JITSIGHT_VERSION="${PROJECT_VERSION}")
