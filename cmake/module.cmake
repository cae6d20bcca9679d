# jitsight_module(NAME SOURCES file... [USES target...])
#
# A static library made of files in the current folder. Its headers are reached through a folder
# that holds one link, so code that includes a module without naming it under USES does not compile.
function(jitsight_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;USES")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(headers ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${folder} SYMBOLIC)

  add_library(${name} STATIC ${module_SOURCES})
  target_include_directories(${name} PUBLIC ${headers})
  target_link_libraries(${name} PUBLIC ${module_USES})
  if(NOT name STREQUAL "base")
    target_link_libraries(${name} PUBLIC base)
  endif()
endfunction()
