#!/usr/bin/env bash
# Records a running JVM in one of JXPerf's modes, which MODE names, into jitsight.data.
# shellcheck source=compat/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

[[ $# == 2 && $1 =~ ^[0-9.]+$ && $2 =~ ^[0-9]+$ ]] || usage 'SECONDS PID, with the mode in MODE'
accesses=ReuseDistance::MEM_UOPS_RETIRED
exec "$jitsight" record -p "$2" --duration "$1" \
  -e "${MODE:-$accesses:ALL_LOADS:precise=2@10000,$accesses:ALL_STORES:precise=2@10000}"
