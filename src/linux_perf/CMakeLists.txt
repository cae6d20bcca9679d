jitsight_module(linux_perf)
