#!/usr/bin/env bash
# Measures Belfry against other delay queues. See bin/bench.sh --help and docs/performance.md.
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"

target=$BELFRY_HOME/bench/target
find_java
build "$target/belfry-bench.jar" bench testkit client/core node proto
build_node
classpath=$(copy_to_run "$target/belfry-bench.jar")
IFS=: read -r -a libraries <<<"$(<"$target/classpath")"
for library in "${libraries[@]}"; do
  case $library in
    "$BELFRY_HOME"/*/target/*.jar) library=$(copy_to_run "$library") ;;
  esac
  classpath+=:$library
done
read -r -a options <<<"${BENCH_JAVA_OPTS:-}"
exec "${JAVA[@]}" -Xms1g -Xmx1g -XX:+UseSerialGC -XX:+UseTransparentHugePages -XX:+ExitOnOutOfMemoryError \
  -XX:MaxInlineLevel=9 -XX:FreqInlineSize=150 -XX:InlineSmallCode=1000 \
  "-Dbelfry.root=$BELFRY_HOME" ${options[@]+"${options[@]}"} \
  -cp "$classpath" io.belfry.bench.Main "$@"
