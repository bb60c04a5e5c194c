#!/usr/bin/env bash
# The tarball runs the main job from a path with a space, on a JRE, as a user other than root. Then
# a project that depends only on the client uses it. That installs the client into ~/.m2.
set -euo pipefail
# shellcheck source=acceptance-tests/lib.sh
. "$(dirname "$0")/lib.sh"

scratch=$(mktemp -d)
home="$scratch/my belfry"
base_port=$((5000 + RANDOM % 40 * 100))
servers=127.0.0.1:$((base_port + 1)),127.0.0.1:$((base_port + 2)),127.0.0.1:$((base_port + 3))
user=(env "JAVA_HOME=$scratch/jre" "BELFRY_SERVERS=$servers")
[ "$(id -u)" -ne 0 ] || user+=(setpriv --reuid 65534 --regid 65534 --clear-groups)
belfry=("${user[@]}" "$home/bin/belfry")

clean_up() {
  "${user[@]}" "$home/bin/stop.sh" || true
  rm -rf "$scratch"
}
trap clean_up EXIT

unpack "$home"
jlink --output "$scratch/jre" \
  --add-modules java.se,jdk.charsets,jdk.crypto.ec,jdk.localedata,jdk.management,jdk.unsupported
chmod 755 "$scratch"
[ "$(id -u)" -ne 0 ] || chown -R 65534 "$home"
cd /

says 'Belfry is ready' "${user[@]}" "$home/bin/start.sh" --base-port "$base_port"
says order-42 "${belfry[@]}" schedule orders 'close order 42' --in 3s --id order-42
pid=$(<"$home/data/$(leader_of "${belfry[@]}")/pid")
[ "$(stat -c %u "/proc/$pid")" -ne 0 ] || fail 'the node runs as root'
kill -9 "$pid"
says 'close order 42' timeout 60 "${belfry[@]}" consume orders --count 1
says '<title>Belfry' curl -fsS --noproxy '*' \
  "http://127.0.0.1:$((base_port + 20 + $(leader_of "${belfry[@]}" | tr -dc 0-9)))/"

version=${tarballs[0]##*/belfry-}
version=${version%.tar.gz}
for kind in sources javadoc; do
  says JobQueue jar --list --file "$root/client/core/target/belfry-client-$version-$kind.jar"
done
(cd "$root" && mvn -B -q -pl build-parent,client/core -am install -DskipTests)
project=$scratch/shop
mkdir -p "$project/src/main/java"
cp "$root/acceptance-tests/client-project/pom.xml" "$project"
cp "$root/acceptance-tests/src/test/java/io/belfry/acceptance/Shop.java" "$project/src/main/java"
mvn -B -q -f "$project" "-Dbelfry.version=$version" compile dependency:copy-dependencies
! compgen -G "$project/target/dependency/*rocksdb*" || fail 'the client brings the node with it'
says 'closed order 7' \
  java -cp "$project/target/classes:$project/target/dependency/*" io.belfry.acceptance.Shop "$servers"
echo 'The tarball and the client work by themselves.'
