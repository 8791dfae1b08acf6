# shellcheck shell=bash
# Small helpers that every other file uses.

JOBS=$(nproc)

note() { echo "$*" >&2; }

die() {
  note "error: $*"
  exit 1
}

# Runs a command in a subshell and sets STATUS. Bash would ignore `set -e` inside `command || STATUS=$?`.
capture_status() {
  set +e
  (
    set -e
    "$@"
  )
  STATUS=$?
  set -e
}

in_folder() {
  cd "$1" || exit
  shift
  "$@"
}
