# Makes trace_classes.cpp, with the classes that --trace defines in the JVM. They are inside the agent,
# because a JVM in a container can read no file of ours.
set(asm_version 9.11.1)
set(asm_sha256 ae4e6e10d59d0a1500317764b21881ad883f8550e33c66e6142f7032c6fb566c)
set(JITSIGHT_ASM_JAR ${PROJECT_BINARY_DIR}/asm-${asm_version}.jar CACHE FILEPATH "Fetched if it is not there")

if(NOT EXISTS ${JITSIGHT_ASM_JAR})
  file(DOWNLOAD https://repo.maven.apache.org/maven2/org/ow2/asm/asm/${asm_version}/asm-${asm_version}.jar
       ${JITSIGHT_ASM_JAR}.part TIMEOUT 60 STATUS fetched)
  list(GET fetched 0 failure)
  if(NOT failure)
    file(RENAME ${JITSIGHT_ASM_JAR}.part ${JITSIGHT_ASM_JAR})
  endif()
endif()

if(EXISTS ${JITSIGHT_ASM_JAR})
  file(SHA256 ${JITSIGHT_ASM_JAR} found_sha256)
  if(NOT found_sha256 STREQUAL asm_sha256)
    message(FATAL_ERROR "${JITSIGHT_ASM_JAR} is not ASM ${asm_version}. Delete it, and build again.")
  endif()
  set(asm_jar ${JITSIGHT_ASM_JAR})
else()
  message(WARNING "--trace is left out, because ASM ${asm_version} could not be fetched from Maven Central. "
                  "Name its jar with -DJITSIGHT_ASM_JAR=FILE.")
endif()

file(GLOB_RECURSE trace_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.java)
set(embed_classes ${PROJECT_SOURCE_DIR}/cmake/embed_classes.cmake)
add_custom_command(
  OUTPUT trace_classes.cpp
  COMMAND ${CMAKE_COMMAND} "-DJAVAC=${Java_JAVAC_EXECUTABLE};${CMAKE_JAVA_COMPILE_FLAGS}" "-DSOURCES=${trace_sources}"
          -DASM=${asm_jar} -DOUTPUT=trace_classes.cpp -P ${embed_classes}
  DEPENDS ${trace_sources} ${asm_jar} ${embed_classes}
  VERBATIM)
