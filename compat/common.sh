# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share. They may be run through links.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
jitsight=$here/../bin/jitsight
perf=${PERF_EXEC:-perf}

usage() {
  echo "Usage: $(basename "$0") $1" >&2
  exit 1
}

# Sets pid, and the names of the files that follow from it.
take_pid() {
  [[ ${1-} =~ ^[0-9]+$ ]] || usage "PID [$2]"
  pid=$1
  if [[ ! -d /proc/$pid ]]; then
    echo "PID $pid not found"
    exit 1
  fi
  temporary=${PERF_JAVA_TMP:-/tmp}
  data=${PERF_DATA_FILE:-$temporary/perf-$pid.data}
}

# Sets pid, duration, directory and verbose.
take_jitdump_flags() {
  local flags='-p PID [-d SECONDS] [--directory FOLDER] [-v OFF|ERROR|WARN|INFO|DEBUG|TRACE]'
  pid='' duration='' directory='' verbose=''
  while (($#)); do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
      -h | --help) echo "Usage: $(basename "$0") $flags" && exit ;;
      -V | --version) exec "$jitsight" --version ;;
      -p | --pid) pid=${2-} ;;
      -d | --duration) duration=${2-} ;;
      --directory) directory=${2-} ;;
      -v | --verbose) verbose=${2-} ;;
      -l | --library) ;; # The agent is always jitsight's own.
      *) usage "$flags" ;;
    esac
    shift 2 || usage "$flags"
  done
  [[ $pid ]] || usage "$flags"
}
