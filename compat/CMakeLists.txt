# The commands of perf-map-agent, Perf-JitDump-Agent and JXPerf, as calls of jitsight.
foreach(script create-java-perf-map.sh create-links-in jitdump jitdump-record perf-java-flames
               perf-java-record-stack perf-java-report-stack perf-java-top run_attach.sh process_raw_data.py
               process_raw_data_to_vscode.py common.sh)
  configure_file(${script} ${PROJECT_BINARY_DIR}/compat/${script} COPYONLY)
endforeach()
