#!/usr/bin/env bash
# Records this checkout's public API, and the messages that its nodes store, as what later changes
# must not break. Run it for each release. It needs buf on the PATH, or npx.
set -euo pipefail
cd "$(dirname "$0")/.."

buf=(buf)
command -v buf >/dev/null || buf=(npx --yes @bufbuild/buf)
"${buf[@]}" build proto/src/main/proto --exclude-source-info --output compat/api.binpb
"${buf[@]}" build node/src/main/proto --exclude-source-info --output compat/node.binpb

# A baseline jar holds a module's public classes and no others.
record() {
  local classes=$1/target/classes file public=()
  while IFS= read -r file; do
    # A nested class is public only if the class around it is too.
    if javap "$classes/${file%%[\$.]*}.class" | grep '^public' >/dev/null; then
      public+=(-C "$classes" "$file")
    fi
  done < <(cd "$classes" && find io -name '*.class' | sort)
  jar --create --no-manifest --file "compat/$2.jar" "${public[@]}"
}

mvn -B -q -pl client/spring-boot-starter -am compile
record client/core belfry-client
record client/spring-boot-starter belfry-spring-boot-starter
