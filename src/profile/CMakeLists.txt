jitsight_module(profile USES native_names recording)
