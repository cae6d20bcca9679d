# Programs and libraries that the end-to-end tests put around a JVM, or into it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(deny_perf deny_perf.cpp)
add_executable(take_watchpoints take_watchpoints.cpp)
target_link_libraries(take_watchpoints PRIVATE base)
add_library(own_sigprof MODULE own_sigprof.cpp)
add_library(own_sigsegv MODULE own_sigsegv.cpp)

# They run beside the JDK's own, possibly older, C++ runtime.
target_link_options(own_sigprof PRIVATE -Wl,--as-needed)
target_link_options(own_sigsegv PRIVATE -Wl,--as-needed)
