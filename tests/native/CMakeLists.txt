# Programs and libraries that the end-to-end tests put around a JVM, or into it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(deny_perf deny_perf.cpp)
add_executable(take_watchpoints take_watchpoints.cpp)
target_link_libraries(take_watchpoints PRIVATE protocol)

# They run beside the JDK's own, possibly older, C++ runtime.
foreach(library merge_first_ticks own_sigprof own_sigsegv own_stacks system_calls take_signals)
  add_library(${library} MODULE ${library}.cpp)
  target_link_options(${library} PRIVATE LINKER:--as-needed,-z,now)
endforeach()

target_include_directories(system_calls SYSTEM PRIVATE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)
target_compile_options(system_calls PRIVATE -fno-omit-frame-pointer)

add_library(impostor_agent MODULE impostor_agent.cpp)
target_link_libraries(impostor_agent PRIVATE protocol)
target_link_options(impostor_agent PRIVATE -static-libstdc++ -static-libgcc)

# The same code at the same offsets, under two names.
foreach(name spin_in_container spin_on_host)
  add_library(${name} MODULE spin_on_load.cpp)
  target_compile_definitions(${name} PRIVATE SPIN=${name})
  target_link_options(${name} PRIVATE -Wl,--as-needed)
endforeach()

add_library(plugins MODULE plugins.cpp)
target_link_options(plugins PRIVATE LINKER:--as-needed)
foreach(name only_in_a only_in_b)
  add_library(${name} MODULE plugins.cpp)
  target_compile_definitions(${name} PRIVATE PLUGIN=${name})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
endforeach()

add_library(own_allocator MODULE own_allocator.cpp)
foreach(binding now lazy)
  add_library(native_memory_${binding} MODULE native_memory.cpp)
  target_include_directories(native_memory_${binding} SYSTEM PRIVATE ${JVMTI_INCLUDE} ${JVMTI_INCLUDE}/linux)
  target_link_options(native_memory_${binding} PRIVATE LINKER:--as-needed,-z,${binding})
endforeach()
target_compile_definitions(native_memory_now PRIVATE TAKES_ADDRESSES)
