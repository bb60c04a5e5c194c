# shellcheck shell=bash
# The processes of a local cluster. A node is named by its directory, as an absolute, physical path.

# runs_node PID NODE_DIR: whether that process runs that node. The id in a pid file that has
# outlived its node may have gone to any other process.
runs_node() {
  local command
  case $1 in '' | *[!0-9]*) return 1 ;; esac
  if [ -d /proc/self ]; then
    command=$(tr '\0' ' ' 2>/dev/null <"/proc/$1/cmdline") || return 1
  else
    command="$(LC_ALL=en_US.UTF-8 ps -ww -o command= -p "$1") " || return 1
  fi
  [[ $command == *" --config $2/node.conf " ]]
}

# node_pid NODE_DIR: prints the id of the node's process, or fails if it does not run.
node_pid() {
  local pid
  pid=$(cat "$1/pid" 2>/dev/null) && runs_node "$pid" "$1" && printf '%s\n' "$pid"
}

# stop_node NODE_DIR: stops the node in good order if it runs, and waits until it is gone.
stop_node() {
  local pid deadline=$((SECONDS + 60))
  if pid=$(node_pid "$1"); then
    kill -TERM "$pid" || ! runs_node "$pid" "$1" || die "cannot stop ${1##*/} (process $pid)"
    # A frozen process would never see the first signal.
    kill -CONT "$pid" 2>/dev/null || true
    while runs_node "$pid" "$1"; do
      if [ "$SECONDS" -ge "$deadline" ]; then
        printf '%s did not stop within a minute, and is being killed.\n' "${1##*/}" >&2
        kill -KILL "$pid" || true
        deadline=$((SECONDS + 60))
      fi
      sleep 0.1
    done
    printf 'Stopped %s.\n' "${1##*/}"
  fi
  rm -f "$1/pid"
}
