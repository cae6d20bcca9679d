# cmake -DJAVAC=command -DSOURCES=files -DASM=jar -DOUTPUT=file.cpp -P embed_classes.cmake
#
# Compiles the sources, and makes C++ strings of their classes and ASM's. With no jar there are none.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/trace_classes)
file(REMOVE_RECURSE ${folder})
if(ASM)
  file(ARCHIVE_EXTRACT INPUT ${ASM} DESTINATION ${folder} PATTERNS org/*)
  execute_process(COMMAND ${JAVAC} -cp ${folder} -d ${folder} ${SOURCES} COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE_RECURSE ${folder}/org/objectweb/asm/signature)
endif()

file(GLOB_RECURSE classes RELATIVE ${folder} ${folder}/*.class)
foreach(class ${classes})
  file(READ ${folder}/${class} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(REGEX REPLACE "\\.class$" "" name ${class})
  string(APPEND entries "{\"${name}\", \"${bytes}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"agent/events/trace/class_files.h\"
using namespace std::string_view_literals;
std::vector<jitsight::agent::ClassFile> jitsight::agent::embedded_class_files() { return {${entries}}; }
")
