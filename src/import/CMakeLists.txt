jitsight_module(import USES profile)
