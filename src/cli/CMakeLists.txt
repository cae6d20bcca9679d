find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# A new file in this folder is a new subcommand: list it in commands.h and main.cpp.
jitsight_module(cli ALL_BUT main.cpp
  USES control export import CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

add_executable(jitsight main.cpp)
target_link_libraries(jitsight PRIVATE cli)
