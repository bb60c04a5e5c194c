#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=bin/lib/nodes.sh
. "$BELFRY_HOME/bin/lib/nodes.sh"

usage() {
  cat <<'END'
Usage: stop.sh [--dir DIR]

Stops the nodes that start.sh started, in good order. Their data stays.

  --dir DIR  the cluster's directory (data, in the checkout)
END
}

dir=$BELFRY_HOME/data
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) usage && exit ;;
    --dir=*) set -- --dir "${1#*=}" "${@:2}" ;;
    --dir)
      [ -n "${2:-}" ] || die "--dir needs a value" 2
      dir=$2
      shift 2
      ;;
    *) die "unknown argument $1; see --help" 2 ;;
  esac
done

running=0
if [ -d "$dir" ]; then
  dir=$(cd -- "$dir" && pwd -P)
  lock "$dir/scripts.lock"
  trap 'rm -f "$dir/scripts.lock"' EXIT
  for node_dir in "$dir"/node-[1-5]; do
    if node_pid "$node_dir" >/dev/null; then
      running=$((running + 1))
    fi
    stop_node "$node_dir"
  done
fi
[ "$running" -gt 0 ] || printf 'No node is running in %s.\n' "$dir"
