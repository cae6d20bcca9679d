find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

jitsight_module(recording SOURCES checksum.cpp chunks.cpp code_reader.cpp code_writer.cpp definitions.cpp reader.cpp spans.cpp writer.cpp)
target_include_directories(recording SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
