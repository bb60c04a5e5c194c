#!/usr/bin/env bash
# Runs mixed faults against a real cluster for as long as asked. See --help and docs/testing.md.
set -euo pipefail
# shellcheck source=bin/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=bin/lib/jepsen.sh
. "$BELFRY_HOME/bin/lib/jepsen.sh"

prepare_harness
run_harness "$SCRATCH/lib/*" "$@"
