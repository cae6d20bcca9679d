jitsight_module(perfbridge USES arch_frames protocol)
