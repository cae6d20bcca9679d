# `sampling` runs in signal handlers, under the rules at the top of handler.h. `sampling_setup`
# starts and stops what sends the signals.
jitsight_module(sampling
  SOURCES access_picker.cpp catalog.cpp guarded_memory_x86.cpp handler.cpp ring.cpp walker.cpp
          waste.cpp watcher.cpp
          members.cpp object_sampler.cpp sampled_objects.cpp watcher_objects.cpp
          fault_guard.cpp kernel_frames.cpp lookout.cpp thread_sample.cpp
          awaited_lock.cpp span_table.cpp thread_name.cpp tlab_sample.cpp typed_sample.cpp
  USES hotspot native x86_decode)
jitsight_module(sampling_setup
  SOURCES holders.cpp open_lock_waits.cpp signals.cpp task_state.cpp tickers.cpp wall_clock.cpp
  USES hotspot_setup sampling)
