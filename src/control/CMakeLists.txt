find_package(fmt REQUIRED)

jitsight_module(control USES fmt::fmt perfbridge)
