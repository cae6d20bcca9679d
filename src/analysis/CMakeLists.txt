find_package(fmt REQUIRED)

jitsight_module(analysis
  SOURCES call_tree.cpp labels.cpp methods.cpp report.cpp summary.cpp warnings.cpp
  USES profile fmt::fmt)
