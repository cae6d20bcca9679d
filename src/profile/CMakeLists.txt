jitsight_module(profile
  SOURCES filter.cpp find_method.cpp load.cpp merge.cpp names.cpp pattern.cpp places.cpp profile.cpp
          collapsed.cpp holds.cpp spans.cpp limits.cpp kernel_names.cpp
  USES native_names recording)
