# `hotspot` runs in signal handlers. `hotspot_setup` prepares what it reads, and may allocate.
jitsight_module(hotspot
  SOURCES code_cache.cpp debug_info.cpp heap.cpp method.cpp monitors.cpp mounted_thread.cpp objects.cpp
          references.cpp saved_frames_x86.cpp step_x86.cpp thread.cpp thread_objects.cpp
  USES x86_frames)
jitsight_module(hotspot_setup
  SOURCES callees.cpp code_list.cpp continuations_setup.cpp heap_setup_x86.cpp interpreter_x86.cpp layout.cpp
          monitors_setup.cpp objects_setup.cpp pool.cpp references_setup.cpp thread_objects_setup.cpp
          vm.cpp vm_structs.cpp
  USES hotspot)
