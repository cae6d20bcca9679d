# `native` runs in signal handlers. `native_names` does not.
jitsight_module(native SOURCES eh_frame.cpp images.cpp step_x86.cpp USES x86_frames)
jitsight_module(native_names
  SOURCES elf_symbols.cpp kernel_symbols.cpp USES native ${CMAKE_DL_LIBS})
