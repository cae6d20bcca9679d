find_path(PROTOZERO_INCLUDE protozero / pbf_reader.hpp REQUIRED)

    jitsight_module(recording SOURCES checksum.cpp reader.cpp writer.cpp)
        target_include_directories(recording SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
