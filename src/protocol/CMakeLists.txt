jitsight_module(protocol USES linux_perf)
