#!/usr/bin/env bash
# Writes /tmp/perf-PID.map, and keeps it current.
# shellcheck source=compat/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

take_pid "${1-}" OPTIONS
exec "$jitsight" perf map --lenient -p "$pid" -- "${@:2}"
