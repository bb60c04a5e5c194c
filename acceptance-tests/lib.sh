# shellcheck shell=bash
# What the tests of the tarball share. They need Linux, and a finished "mvn package".

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tarballs=("$root"/dist/target/belfry-*.tar.gz)

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# unpack DIR
unpack() {
  mkdir -p "$1"
  tar -xzf "${tarballs[0]}" -C "$1" --strip-components 1
}

# says TEXT COMMAND...: the command must succeed, and print the text.
says() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2}: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not say '$1', but: $output"
}

# refuses TEXT COMMAND...: the command must fail, and print the text.
refuses() {
  local output
  ! output=$("${@:2}" 2>&1) || fail "${*:2} was not refused: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not say '$1', but: $output"
}

leader_of() {
  "$@" status | awk '$3 == "leader" { print $1 }'
}
