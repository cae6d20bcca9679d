find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests takes longer than they run.
set(test_options -O0 -fPIC)
jitsight_precompile(test_headers HEADERS ${standard_headers} <gmock/gmock.h> <rapidcheck.h> <random>
  OPTIONS ${test_options} USES GTest::gmock rapidcheck)

# jitsight_unit_test(NAME SOURCES file... USES target...)
function(jitsight_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
  add_executable(${name}_test ${test_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name}_test PRIVATE ${test_options})
  target_precompile_headers(${name}_test REUSE_FROM test_headers)
  target_compile_definitions(${name}_test PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(${name}_test PRIVATE ${test_USES} GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# One folder for each module under test.
file(GLOB test_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(test_list ${test_lists})
  get_filename_component(folder ${test_list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
