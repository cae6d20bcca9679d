set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(signal_cost signal_cost.cpp)
target_link_libraries(signal_cost PRIVATE protocol)

add_executable(large_recording large_recording.cpp)
target_link_libraries(large_recording PRIVATE recording)

add_library(process_clock MODULE process_clock.cpp)
set_target_properties(process_clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(process_clock PRIVATE protocol ${CMAKE_DL_LIBS})
target_link_options(process_clock PRIVATE LINKER:--as-needed,-z,now)

add_executable(rule_time rule_time.cpp)
target_link_libraries(rule_time PRIVATE export import)
