# The compiler and its options, for all Java code that is shipped.
find_package(Java 1.8 REQUIRED COMPONENTS Development)
include(UseJava)

if(Java_VERSION VERSION_LESS 9)
  set(CMAKE_JAVA_COMPILE_FLAGS -Xlint:all)
else()
  # From JDK 20 on, `options` warns that Java 8 is old.
  set(CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:all,-options)
endif()
if(JITSIGHT_TESTS)
  list(APPEND CMAKE_JAVA_COMPILE_FLAGS -Werror)
endif()
