find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(CURL_INCLUDE curl/curl.h REQUIRED)  # The library is loaded on demand.

set(web ${PROJECT_SOURCE_DIR}/web)
set(embed_page ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
file(GLOB web_files CONFIGURE_DEPENDS ${web}/*)
add_custom_command(
  OUTPUT page.cpp
  COMMAND ${CMAKE_COMMAND} -DWEB=${web} -DOUTPUT=page.cpp -P ${embed_page}
  DEPENDS ${web_files} ${embed_page}
  VERBATIM)

jitsight_module(export
  SOURCES collapsed.cpp findings.cpp formats.cpp html.cpp json.cpp output.cpp overview.cpp svg.cpp text.cpp
          diff_formats.cpp diff_json.cpp diff_text.cpp
          annotation.cpp trust.cpp trust_json.cpp verification.cpp
          objects.cpp objects_json.cpp
          events_json.cpp sites.cpp spans.cpp waits.cpp
          agent_data.cpp drcctprof.cpp gzip.cpp interchange.cpp jfr.cpp jfr_pools.cpp jfr_types.cpp
          http.cpp pprof.cpp pyroscope.cpp source_tree.cpp
          html_analyses.cpp html_annotation.cpp html_data.cpp html_diff.cpp html_findings.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/page.cpp
  USES analysis)
target_link_libraries(export PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(export SYSTEM PRIVATE ${CURL_INCLUDE})
