find_path(ZIP_INCLUDE zip.h REQUIRED)  # The library is loaded on demand.

jitsight_module(program)
target_include_directories(program SYSTEM PRIVATE ${ZIP_INCLUDE})
