jitsight_module(x86_frames SOURCES dry_run.cpp stack_effect.cpp)
