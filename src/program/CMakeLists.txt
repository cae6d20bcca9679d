# Debian's CMake package for libzip fails unless libzip's own tools are installed too.
find_library(ZIP_LIBRARY zip REQUIRED)

jitsight_module(program SOURCES bytecode_names.cpp bytecodes.cpp source_root.cpp source_text.cpp sources.cpp)
target_link_libraries(program PRIVATE ${ZIP_LIBRARY})
