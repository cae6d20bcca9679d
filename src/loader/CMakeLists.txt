# It names no C library, so that it binds to whichever one the JVM has.
set(CMAKE_CXX_STANDARD_LIBRARIES "")
add_library(agent_loader MODULE loader.cpp)
set_target_properties(agent_loader PROPERTIES OUTPUT_NAME jitsight-loader)
target_compile_options(agent_loader PRIVATE
  -fno-exceptions -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(agent_loader PRIVATE -nostdlib -fno-sanitize=all)
add_dependencies(agent_library agent_loader)
