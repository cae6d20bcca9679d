find_package(fmt REQUIRED)

jitsight_module(analysis
  SOURCES access.cpp access_repair.cpp call_tree.cpp excerpts.cpp labels.cpp methods.cpp
          proportion.cpp report.cpp summary.cpp warnings.cpp waste.cpp
          diff.cpp shares.cpp
          objects.cpp
  USES profile program fmt::fmt)
