find_package(Threads REQUIRED)

# The JVMTI headers of any JDK will do: the agent uses nothing newer than JDK 8's.
find_program(JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
if(JAVAC)
  file(REAL_PATH ${JAVAC} javac_file)
  cmake_path(SET beside_javac NORMALIZE "${javac_file}/../../include")
endif()
file(GLOB installed_jdks /usr/lib/jvm/*/include)
find_path(JVMTI_INCLUDE jvmti.h HINTS $ENV{JAVA_HOME}/include ${beside_javac} ${installed_jdks} REQUIRED)

file(GLOB agent_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER agent_sources EXCLUDE REGEX "/entry\\.cpp$")
jitsight_module(agent SOURCES ${agent_sources}
  USES hotspot_setup native_names perfbridge recording sampling_setup Threads::Threads)
target_include_directories(agent SYSTEM PUBLIC ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)

# SHARED for the soname, by which the command finds an agent whose file has gone.
add_library(agent_library SHARED entry.cpp)
set_target_properties(agent_library PROPERTIES OUTPUT_NAME jitsight)
target_link_libraries(agent_library PRIVATE agent)
# `now`, because lazy binding is not safe in a signal handler. `nodelete`, because the handlers stay.
target_link_options(agent_library PRIVATE -static-libstdc++ -static-libgcc
  LINKER:-z,now,-z,nodelete,-z,defs,--as-needed,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
