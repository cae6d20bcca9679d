find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

jitsight_module(analysis
  SOURCES access.cpp call_tree.cpp excerpts.cpp labels.cpp live.cpp loops.cpp methods.cpp
          proportion.cpp report.cpp summary.cpp warnings.cpp waste.cpp
          diff.cpp noise.cpp shares.cpp
          field_blame.cpp objects.cpp
          blame.cpp coarse_blame.cpp flow.cpp inlining.cpp recompiling.cpp repair.cpp trust.cpp work_bytecodes.cpp work_x86.cpp
          annotation.cpp listing.cpp verification.cpp
          deadlocks.cpp idle.cpp sites.cpp spans.cpp wait_reasons.cpp waits.cpp
  USES profile program x86_decode x86_print fmt::fmt Threads::Threads)
