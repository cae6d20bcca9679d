find_package(nlohmann_json REQUIRED)

jitsight_module(export
  SOURCES collapsed.cpp formats.cpp json.cpp output.cpp overview.cpp text.cpp
  USES analysis)
target_link_libraries(export PRIVATE nlohmann_json::nlohmann_json)
