find_path(PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

jitsight_module(recording USES protocol)
target_include_directories(recording SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
