# shellcheck shell=bash
# What the scripts in bin/ share: finding Java, and building. It must run on bash 3.2, as on macOS.

unset CDPATH
BELFRY_HOME=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

die() {
  printf '%s: %s\n' "${0##*/}" "$1" >&2
  exit "${2:-1}"
}

# Sets JAVA to the command that starts a JVM, with the options that all of Belfry's programs need.
find_java() {
  local java=${JAVA_HOME:+$JAVA_HOME/bin/}java version major
  command -v "$java" >/dev/null ||
    die "cannot find $java; install Java 17 or newer, or point JAVA_HOME at it" 2
  version=$("$java" -version 2>&1 | sed -n 's/^.* version "\([^"]*\)".*$/\1/p') || true
  major=${version#1.}
  major=${major%%[!0-9]*}
  [ -n "$major" ] || die "cannot tell the version of $java; Belfry needs Java 17 or newer" 2
  [ "$major" -ge 17 ] || die "Belfry needs Java 17 or newer, but $java is Java $version" 2

  JAVA=("$java" -Dfile.encoding=UTF-8 --enable-native-access=ALL-UNNAMED)
  if [ "$major" -ge 24 ]; then
    JAVA+=(--sun-misc-unsafe-memory-access=allow)
  fi
  prefer_utf8
}

# Java decodes arguments and file names by the locale, and loses all but ASCII in the C locale. That
# is also the locale it gets when any variable names one that is not installed, hence LC_ALL.
prefer_utf8() {
  local utf8
  case $({ locale charmap; } 2>&1) in
    '' | ANSI_X3.4-1968 | US-ASCII | *locale*)
      utf8=$(locale -a 2>/dev/null | grep -iE '^(C|en_US)\.utf-?8$' | head -n 1) || true
      export LC_ALL=${utf8:-C.UTF-8}
      ;;
  esac
}

# lock FILE: waits until no other script holds FILE, and takes it. Removing FILE gives it back.
lock() {
  local holder tries=0
  until ln -s "$$" "$1" 2>/dev/null; do
    [ -w "${1%/*}" ] || die "cannot write to ${1%/*}"
    if holder=$(readlink "$1") && ! kill -0 "$holder" 2>/dev/null; then
      rm -f "$1"
    fi
    tries=$((tries + 1))
    [ "$tries" -ne 10 ] || printf 'Waiting for process %s, which holds %s\n' "$holder" "$1" >&2
    [ "$tries" -lt 3000 ] || die "$1 is still held; remove it if no other Belfry script runs"
    sleep 0.2
  done
}

# is_built JAR MODULE...: whether JAR is newer than the sources of those modules.
is_built() {
  local jar=$1 module sources=("$BELFRY_HOME/pom.xml" "$BELFRY_HOME/build-parent/pom.xml")
  shift
  for module in "$@"; do
    sources+=("$BELFRY_HOME/$module/pom.xml" "$BELFRY_HOME/$module/src/main")
  done
  [ -f "$jar" ] && [ -z "$(find "${sources[@]}" -newer "$jar" -print -quit)" ]
}

# build JAR MODULE DEPENDENCY...: has Maven build MODULE, unless its JAR is up to date.
build() {
  local jar=$1 module=$2 work=$BELFRY_HOME/target
  is_built "$@" && return
  command -v mvn >/dev/null || die "cannot find mvn; install Maven to build $module" 2
  mkdir -p "$work"
  (
    lock "$work/build.lock"
    trap 'rm -f "$work/build.lock"' EXIT
    is_built "$@" && exit
    printf 'Building %s with Maven. The first time, this takes a minute or two.\n' "$module" >&2
    cd "$BELFRY_HOME" || exit
    if ! mvn -B -ntp -P full -pl "$module" -am package -Dmaven.test.skip -Dspotless.check.skip \
      -Dmaven.javadoc.skip -Dmaven.source.skip </dev/null >"$work/build.log" 2>&1; then
      grep -m 10 '^\[ERROR\]' "$work/build.log" >&2 || true
      die "the build failed; see $work/build.log"
    fi
    # Maven leaves a jar alone when its content would not change.
    touch "$jar"
  )
}

# copy_to_run JAR: prints the path of a copy of JAR, or of JAR itself where none can be written.
# Maven rewrites a jar in place, and a JVM that runs from it can then load no more classes. A newer
# copy takes only the older one's name.
copy_to_run() {
  local copy=${1%/*}/running-${1##*/}
  if ! cmp -s "$1" "$copy" && ! { cp "$1" "$copy.$$" && mv -f "$copy.$$" "$copy"; } 2>/dev/null; then
    rm -f "$copy.$$"
    copy=$1
  fi
  printf '%s\n' "$copy"
}

# Whether this is an unpacked release, whose jars are all in lib/, and not a checkout.
is_release() {
  [ ! -f "$BELFRY_HOME/pom.xml" ]
}

# Builds the node if need be, and sets NODE_CLASSPATH.
build_node() {
  local target=$BELFRY_HOME/node/target libraries library
  if is_release; then
    NODE_CLASSPATH="$BELFRY_HOME/lib/*"
    return
  fi
  build "$target/belfry-node.jar" node proto
  NODE_CLASSPATH=$(copy_to_run "$target/belfry-node.jar")
  IFS=: read -r -a libraries <<<"$(<"$target/classpath")"
  for library in "${libraries[@]}"; do
    NODE_CLASSPATH+=:$target/$library
  done
}

# Builds the command line if need be, and sets CLI_CLASSPATH.
build_cli() {
  local target=$BELFRY_HOME/client/cli/target
  CLI_CLASSPATH="$BELFRY_HOME/lib/*"
  is_release && return
  build "$target/belfry-cli.jar" client/cli client/core node proto
  # shellcheck disable=SC2034 # Read by the scripts that source this file.
  CLI_CLASSPATH="$(copy_to_run "$target/belfry-cli.jar"):$target/lib/*"
}
