#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=bin/lib/jepsen.sh
. "$BELFRY_HOME/bin/lib/jepsen.sh"

usage() {
  cat <<'END'
Usage: jepsen-mutants.sh [NAME...]

Shows that the fault tests catch real bugs. Applies each patch in jepsen-tests/mutants, or the named
ones, to a scratch copy of the node, and runs the faults that the patch names. Exits with 1 unless
the round runs to its end and the checker that the patch names reports a violation.
END
}

mutants=$BELFRY_HOME/jepsen-tests/mutants
patches=()
for name in "$@"; do
  case $name in -h | --help) usage && exit ;; esac
  [ -f "$mutants/$name.patch" ] || die "there is no $mutants/$name.patch" 2
  patches+=("$mutants/$name.patch")
done
[ $# -gt 0 ] || patches=("$mutants"/*.patch)

header() {
  sed -n "s/^$1: //p" "$patch"
}

# Compiles the files that the patch changes into $copy/classes.
build_mutant() {
  local file files=()
  mkdir -p "$copy/node/src/main" "$copy/classes"
  cp -R "$BELFRY_HOME/node/src/main/java" "$copy/node/src/main"
  (cd "$copy" && git apply "$patch") || die "$patch no longer applies" 2
  while IFS= read -r file; do
    files+=("$copy/$file")
  done < <(sed -n 's|^+++ b/||p' "$patch")
  "${JAVA[0]}c" -encoding UTF-8 -proc:none -cp "$SCRATCH/lib/*" -d "$copy/classes" "${files[@]}" ||
    die "$patch no longer compiles" 2
}

prepare_harness
survivors=()
for patch in "${patches[@]}"; do
  name=$(basename "$patch" .patch)
  copy=$SCRATCH/$name
  out=$BELFRY_HOME/jepsen-tests/target/mutants/$name
  build_mutant
  mkdir -p "$out"
  status=0
  run_harness "$copy/classes:$SCRATCH/lib/*" --seed 1 --out "$out" \
    --faults "$(header Faults)" --minutes "$(header Minutes)" >"$out/output.txt" || status=$?
  if [ "$status" -eq 1 ] && ! grep -qE "^  (broke off:|coverage )" "$out/output.txt" &&
    violation=$(grep "^  $(header Caught-by) (" "$out/output.txt"); then
    echo "caught $name:$violation"
  else
    echo "MISSED $name; see $out/output.txt"
    survivors+=("$name")
  fi
done
[ ${#survivors[@]} -eq 0 ] || die "not caught: ${survivors[*]}"
