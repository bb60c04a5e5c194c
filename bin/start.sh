#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=bin/lib/nodes.sh
. "$BELFRY_HOME/bin/lib/nodes.sh"

usage() {
  cat <<'END'
Usage: start.sh [--dir DIR] [--base-port P] [--nodes 1|3|5]

Starts whichever nodes of a cluster on this machine are not running, and returns once all of them
vote and have a leader. It builds Belfry first if need be.

  --dir DIR      the cluster's directory (data, in the checkout)
  --base-port P  node N listens on P+N for clients, P+10+N for peers and P+20+N for HTTP (7400)
  --nodes N      how many nodes (3)

DIR remembers the base port and the number of nodes. Settings in DIR/belfry.conf, if there is such a
file, apply to all its nodes. See belfry-node --help for the environment variables.
END
}

parse_arguments() {
  dir=$BELFRY_HOME/data base_port='' nodes=''
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
      --dir) dir=${2:-} ;;
      --base-port) base_port=${2:-} ;;
      --nodes) nodes=${2:-} ;;
      *) die "unknown argument $1; see --help" 2 ;;
    esac
    [ -n "${2:-}" ] || die "$1 needs a value" 2
    shift 2
  done
  [[ $nodes =~ ^[135]?$ ]] || die "--nodes is $nodes; it must be 1, 3 or 5" 2
  if ! [[ $base_port =~ ^([1-9][0-9]{0,4})?$ ]] || [ "${base_port:-1}" -gt 65510 ]; then
    die "--base-port is $base_port; it must be a number from 1 to 65510" 2
  fi
}

# Settles cluster_id, nodes and base_port between the arguments and what DIR remembers.
load_layout() {
  local old_nodes old_port n
  if [ -f "$dir/cluster" ]; then
    is_new=false
    read -r cluster_id old_nodes old_port <"$dir/cluster" || true
    [[ "$old_nodes $old_port" =~ ^[135]\ [1-9][0-9]*$ ]] ||
      die "$dir/cluster is damaged; it must hold the cluster id, the number of nodes and the base port" 2
    nodes=${nodes:-$old_nodes} base_port=${base_port:-$old_port}
    [ "$nodes" = "$old_nodes" ] ||
      die "$dir holds a cluster of $old_nodes; for one of $nodes, choose another --dir" 2
    [ "$base_port" != "$old_port" ] || return 0
    for ((n = 1; n <= nodes; n++)); do
      ! node_pid "$dir/node-$n" >/dev/null ||
        die "node-$n is running with base port $old_port; stop the cluster before you move it" 2
    done
  else
    is_new=true nodes=${nodes:-3} base_port=${base_port:-7400}
    cluster_id=local-$(od -An -N6 -tx1 /dev/urandom | tr -d ' \n')
  fi
  printf '%s %s %s\n' "$cluster_id" "$nodes" "$base_port" >"$dir/cluster.new"
  mv "$dir/cluster.new" "$dir/cluster"
}

client_address() { printf '127.0.0.1:%s' $((base_port + $1)); }
peer_address() { printf '127.0.0.1:%s' $((base_port + 10 + $1)); }
http_address() { printf '127.0.0.1:%s' $((base_port + 20 + $1)); }

hocon_string() {
  printf '"%s"' "$(printf '%s' "$1" | LC_ALL=C sed 's/[\\"]/\\&/g')"
}

print_config() {
  local n
  cat <<END
# bin/start.sh writes this file anew whenever it starts the node. Put your own settings into one of
# the two files that it includes.
include file($(hocon_string "$BELFRY_HOME/conf/belfry.conf"))

node-id = node-$1
cluster-id = $cluster_id
data-dir = $(hocon_string "$dir/node-$1")
listen { client = "$(client_address "$1")", peer = "$(peer_address "$1")", http = "$(http_address "$1")" }
members = [
END
  for ((n = 1; n <= nodes; n++)); do
    printf '  { id = node-%s, peer-address = "%s", client-address = "%s" }\n' \
      "$n" "$(peer_address "$n")" "$(client_address "$n")"
  done
  printf ']\n\ninclude file(%s)\n' "$(hocon_string "$dir/belfry.conf")"
}

launch() {
  local node_dir=$dir/node-$1
  mkdir -p "$node_dir/logs"
  print_config "$1" >"$node_dir/node.conf"
  : >"$node_dir/logs/console.log"
  # In a process group of its own, the node is out of reach of this terminal's Ctrl-C.
  set -m
  (
    cd "$node_dir"
    export BELFRY_LOG_DIR=$node_dir/logs
    exec nohup "$BELFRY_HOME/bin/belfry-node" --config "$node_dir/node.conf"
  ) </dev/null >>"$node_dir/logs/console.log" 2>&1 &
  set +m
  pids[$1]=$!
  printf '%s\n' "$!" >"$node_dir/pid"
  disown
}

# Fails with the node's own words if one that this run launched has exited.
check_launched() {
  local n other console cause
  for n in ${pids[@]+"${!pids[@]}"}; do
    kill -0 "${pids[n]}" 2>/dev/null && continue
    console=$dir/node-$n/logs/console.log
    cause=$(sed -n 's/^belfry-node: //p' "$console" | tail -n 1)
    [ -n "$cause" ] || cause="$(tail -n 3 "$console" | tr '\n' ' ')(see $dir/node-$n/logs)"
    rm -f "$dir/node-$n/pid"
    # A new cluster cannot form without all its members. An old one may serve with a majority.
    if $is_new; then
      for other in "${!pids[@]}"; do
        stop_node "$dir/node-$other" >/dev/null
      done
    fi
    die "node-$n did not start: $cause"
  done
}

# Until a node has its ports, whatever answers on them is somebody else.
await_listening() {
  local n deadline=$((SECONDS + 600))
  for n in ${pids[@]+"${!pids[@]}"}; do
    until grep -q "^node-$n listens for clients" "$dir/node-$n/logs/console.log"; do
      check_launched
      [ "$SECONDS" -lt "$deadline" ] || die "node-$n is still starting; see $dir/node-$n/logs"
      sleep 0.1
    done
    printf 'Started node-%s on %s, process %s.\n' "$n" "$(client_address "$n")" "${pids[n]}"
  done
}

await_leader() {
  local n
  "${JAVA[@]}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xmx64m \
    "-Dlogback.configurationFile=$BELFRY_HOME/conf/logback.xml" \
    -cp "$NODE_CLASSPATH" io.belfry.node.AwaitReady "${configs[@]}" >"$dir/ready.out" &
  probe=$!
  while kill -0 "$probe" 2>/dev/null; do
    check_launched
    # A node that was told to stop just before this run may have gone only now.
    for n in ${found[@]+"${!found[@]}"}; do
      [ -n "${pids[n]:-}" ] || runs_node "${found[n]}" "$dir/node-$n" || launch "$n"
    done
    sleep 0.2
  done
  local finished=$probe
  probe=''
  wait "$finished" || die "$(tail -n 1 "$dir/ready.out"); see $dir/node-*/logs"
  leader=$(tail -n 1 "$dir/ready.out")
}

clean_up() {
  [ -z "$probe" ] || kill "$probe" 2>/dev/null || true
  rm -f "$dir/ready.out" "$dir/scripts.lock"
}

parse_arguments "$@"
find_java
build_node
# The nodes do not start in this working directory.
[ -z "${JAVA_HOME:-}" ] || JAVA_HOME=$(cd -- "$JAVA_HOME" && pwd)
problem=$(mkdir -p -- "$dir" 2>&1) || die "cannot use $dir: ${problem##*: }" 2
dir=$(cd -- "$dir" && pwd -P)
lock "$dir/scripts.lock"
# By node number, the processes that this run launched and those that it found running.
pids=() found=()
probe='' addresses=() configs=()
trap clean_up EXIT
load_layout

for ((node = 1; node <= nodes; node++)); do
  addresses+=("$(client_address "$node")") configs+=("$dir/node-$node/node.conf")
  if pid=$(node_pid "$dir/node-$node"); then
    printf 'node-%s is running already, process %s.\n' "$node" "$pid"
    found[node]=$pid
  else
    launch "$node"
  fi
done
await_listening
await_leader

servers=$(IFS=, && printf '%s' "${addresses[*]}")
printf 'Belfry is ready at %s.%s\n' "$servers" "${leader:+ The leader is $leader.}"
printf 'The dashboard is at %s.\n' "$(http_address 1)"
if [ "$base_port" -ne 7400 ]; then
  printf 'For bin/belfry: export BELFRY_SERVERS=%s\n' "$servers"
fi
