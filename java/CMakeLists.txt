# The Java API: lib/jitsight.jar, and the library through which it loads the agent.
file(GLOB api_sources CONFIGURE_DEPENDS src/jitsight/api/*.java)
add_jar(java_api SOURCES ${api_sources} OUTPUT_NAME jitsight
  OUTPUT_DIR ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

add_library(java_loader MODULE loader.cpp)
set_target_properties(java_loader PROPERTIES OUTPUT_NAME jitsight-java)
target_include_directories(java_loader SYSTEM PRIVATE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)
target_compile_options(java_loader PRIVATE -fno-exceptions)
target_link_libraries(java_loader PRIVATE ${CMAKE_DL_LIBS})
target_link_options(java_loader PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs,--as-needed)
