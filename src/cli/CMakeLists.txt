find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# A new file in this folder is a new subcommand: list it in commands.h and main.cpp.
file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
jitsight_module(cli SOURCES ${cli_sources} USES export CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

target_link_libraries(cli PUBLIC control)

add_executable(jitsight main.cpp)
target_link_libraries(jitsight PRIVATE cli)
