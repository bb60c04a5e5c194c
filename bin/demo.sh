#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=bin/lib/nodes.sh
. "$BELFRY_HOME/bin/lib/nodes.sh"

usage() {
  cat <<'END'
Usage: demo.sh

In about 30 seconds: starts a throwaway cluster, schedules order time-outs, cancels those of the paid
orders, kills the leader, shows the rest firing, and cleans up.
END
}

PAID=(3 6 7 11)
UNPAID=(1 2 4 5 8 9 10 12)
KILL_AFTER_ORDER=2

step() { printf '\n== %s\n' "$1"; }
belfry() { "$BELFRY_HOME/bin/belfry" "$@"; }

now_ms() {
  if [ -n "${EPOCHREALTIME:-}" ]; then
    echo $((${EPOCHREALTIME//[!0-9]/} / 1000))
  else
    perl -MTime::HiRes=time -e 'printf "%d\n", time * 1000'
  fi
}

# The ports are picked blindly, and picked again if one turns out to be taken.
start_cluster() {
  local port output attempt
  for attempt in 1 2 3; do
    port=$((20000 + RANDOM % 400 * 30))
    if output=$("$BELFRY_HOME/bin/start.sh" --dir "$dir" --base-port "$port" 2>&1); then
      export BELFRY_SERVERS=127.0.0.1:$((port + 1)),127.0.0.1:$((port + 2)),127.0.0.1:$((port + 3))
      grep -v BELFRY_SERVERS <<<"$output"
      return
    fi
    [[ $attempt -lt 3 && $output == *"cannot listen"* ]] || die "$output"
    "$BELFRY_HOME/bin/stop.sh" --dir "$dir" >/dev/null
  done
}

schedule_time_outs() {
  local order
  {
    echo id,payload,due_time
    for order in "${PAID[@]}" "${UNPAID[@]}"; do
      echo "order-$order,close order $order,$((start_seconds + order))"
    done
  } >"$dir/orders.csv"
  belfry import orders "$dir/orders.csv"
}

show_deliveries() {
  local payload order fired=()
  while read -r payload; do
    order=${payload##* }
    printf '%-16s %5d ms late\n' "$payload" $(($(now_ms) - (start_seconds + order) * 1000))
    fired+=("$order")
    if [ "$order" -eq "$KILL_AFTER_ORDER" ]; then
      kill -KILL "$(node_pid "$dir/$leader")"
      echo "*** kill -9 of the leader, $leader ***"
    fi
  done
  [ "${fired[*]:-}" = "${UNPAID[*]}" ] ||
    die "orders ${UNPAID[*]} should have been closed, but these were: ${fired[*]:-none}"
}

clean_up() {
  step "Cleaning up"
  "$BELFRY_HOME/bin/stop.sh" --dir "$dir"
  rm -rf "$dir"
}

case ${1:-} in
  '') ;;
  -h | --help) usage && exit ;;
  *) die "unknown argument $1; see --help" 2 ;;
esac
find_java
build_cli
build_node
dir=$(mktemp -d "${TMPDIR:-/tmp}/belfry-demo.XXXXXX")
dir=$(cd "$dir" && pwd -P)
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

step "Starting three nodes"
start_cluster
leader=$(belfry status | awk '$3 == "leader" && !found++ { print $1 }')

step "Twelve orders come in. Each is to be closed unless it is paid in time."
start_seconds=$(($(date +%s) + 6))
schedule_time_outs

step "Four are paid, so their time-outs are cancelled"
belfry cancel orders "${PAID[@]/#/order-}"

step "The others time out, while the cluster loses its leader"
belfry consume orders --count ${#UNPAID[@]} --wait 60s | show_deliveries

step "Each unpaid order was closed once, and no paid one"
belfry status
