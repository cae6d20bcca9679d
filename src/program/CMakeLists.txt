find_path(ZIP_INCLUDE zip.h REQUIRED)  # The library is loaded on demand.

jitsight_module(program SOURCES bytecode_names.cpp source_root.cpp source_text.cpp sources.cpp)
target_include_directories(program SYSTEM PRIVATE ${ZIP_INCLUDE})
