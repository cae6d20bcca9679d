find_package(fmt REQUIRED)

jitsight_module(control
  SOURCES agent_call.cpp attach.cpp checkup.cpp experiment.cpp file_view.cpp java_options.cpp jvm.cpp launch.cpp obstacle.cpp
          perf_data.cpp process.cpp recorder.cpp running_jvm.cpp signals.cpp
          agent_offer.cpp child.cpp deputy.cpp perf_inject.cpp scratch_mount.cpp
          perf_arguments.cpp perf_files.cpp perf_script.cpp perf_tool.cpp
          activity.cpp background.cpp launcher.cpp
  USES fmt::fmt perfbridge)
