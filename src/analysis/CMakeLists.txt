find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

jitsight_module(analysis SOURCES ${arch_folder}/analysis/work.cpp ALL_BUT
  USES profile program arch_decode arch_print fmt::fmt Threads::Threads)
