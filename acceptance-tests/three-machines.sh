#!/usr/bin/env bash
# Follows docs/operations.md on three "machines": network namespaces on a bridge that has no way
# out. The commands and the settings are read from that page, so that it cannot go stale.
set -euo pipefail
# shellcheck source=acceptance-tests/lib.sh
. "$(dirname "$0")/lib.sh"

if [ -z "${BELFRY_IN_NAMESPACE:-}" ]; then
  as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(--map-root-user)
  BELFRY_IN_NAMESPACE=1 exec unshare "${as_root[@]}" --net --mount "$0"
fi

scratch=$(mktemp -d)
declare -A pids=() addresses=([a]=10.0.0.1 [b]=10.0.0.2 [c]=10.0.0.3)

clean_up() {
  [ "$1" -eq 0 ] || tail -n 20 "$scratch"/*.log
  kill -9 "${pids[@]}" 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$scratch"
}
trap 'clean_up $?' EXIT

# block TEXT: prints the page's block of code that holds the text.
block() {
  awk -v text="$1" -v RS='```' 'NR % 2 == 0 && index($0, text) { sub(/^[a-z]*\n/, ""); print; exit }' \
    "$root/docs/operations.md"
}

wire() {
  mount -t tmpfs none /run
  ip link set lo up
  ip link add switch type bridge
  ip address add 10.0.0.100/24 dev switch
  ip link set switch up
  for id in a b c; do
    ip netns add "$id"
    ip link add "to-$id" type veth peer name eth0 netns "$id"
    ip link set "to-$id" master switch up
    ip -n "$id" address add "${addresses[$id]}/24" dev eth0
    ip -n "$id" link set eth0 up
    ip -n "$id" link set lo up
  done
}

# Each machine's /etc/belfry and /var/lib/belfry are directories under the scratch one.
install_on() {
  mkdir -p "$1/etc" "$1/data"
  cp certs/ca.pem tokens.conf "$1/etc"
  cp "certs/$1.pem" "$1/etc/node.pem"
  cp "certs/$1.key" "$1/etc/node.key"
  block 'node-id = a' |
    sed "s|node-id = a|node-id = $1|; s|/etc/belfry|$scratch/$1/etc|; s|/var/lib/belfry|$scratch/$1/data|" \
      >"$1/etc/belfry.conf"
}

as() {
  BELFRY_TOKEN=$(<"$1.token") "${@:2}"
}

https() {
  curl -sS --fail-with-body --noproxy '*' --cacert certs/ca.pem "$@"
}

wire
unpack "$scratch/belfry"
cd "$scratch"
PATH=$scratch/belfry/bin:$PATH
eval "$(block 'belfry certs certs')"
for id in a b c; do
  install_on "$id"
  ip netns exec "$id" belfry-node --config "$id/etc/belfry.conf" >"$id.log" 2>&1 &
  pids[$id]=$!
done
for id in a b c; do
  says '"ok":true' https --retry 90 --retry-delay 1 --retry-all-errors "https://${addresses[$id]}:7421/health/ready"
done
eval "$(block 'export BELFRY_SERVERS')"

refuses 'needs a token' env -u BELFRY_TOKEN belfry queues
refuses 'lacks the role produce' as monitor belfry schedule shop-orders x --in 1s
refuses 'and not for "bank"' as shop belfry schedule bank x --in 1s
refuses 401 https https://10.0.0.2:7421/metrics
says belfry_ready https -H "Authorization: Bearer $(<monitor.token)" https://10.0.0.2:7421/metrics
# The peer port speaks to a member's certificate, if only to say that this is not gRPC.
says 415 curl -sS --noproxy '*' --cacert certs/ca.pem --cert certs/a.pem --key certs/a.key -i -d x https://10.0.0.2:7411/
refuses 'curl: ' curl -sS --noproxy '*' --cacert certs/ca.pem -i -d x https://10.0.0.2:7411/
grep -v 'tokens.conf' a/etc/belfry.conf >open.conf
refuses 'beyond loopback' belfry-node --config open.conf

says order-42 as shop belfry schedule shop-orders 'close order 42' --in 3s --id order-42
kill -9 "${pids[$(leader_of belfry)]}"
says 'close order 42' as shop timeout 60 belfry consume shop-orders --count 1
says 'done' belfry get shop-orders order-42
! grep -F -e "$(<shop.token)" -e "$(<ops.token)" -e 'close order' ./*.log || fail 'a log holds a secret'
echo 'Three machines run the main job with TLS and tokens.'
