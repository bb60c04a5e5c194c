# shellcheck shell=bash
# What the fault tests' scripts share. It needs common.sh.

# Builds the harness if need be, and sets SCRATCH to a directory that goes when the script ends.
# Nodes start again and again during a run, so SCRATCH/lib gets jars that no build will replace.
prepare_harness() {
  local target=$BELFRY_HOME/jepsen-tests/target
  find_java
  build "$target/belfry-jepsen.jar" jepsen-tests testkit client/core node proto
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  mkdir "$SCRATCH/lib"
  cp "$target/belfry-jepsen.jar" "$target"/lib/*.jar "$SCRATCH/lib"
}

# run_harness CLASSPATH ARGUMENT...: runs it until it ends or the script is told to stop.
run_harness() {
  local classpath=$1
  shift
  "${JAVA[@]}" -Xmx2g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 "-Dbelfry.root=$BELFRY_HOME" \
    -cp "$classpath" io.belfry.jepsen.Main "$@" &
  HARNESS=$!
  trap 'kill "$HARNESS" 2>/dev/null; exit 130' INT TERM
  wait "$HARNESS"
}
