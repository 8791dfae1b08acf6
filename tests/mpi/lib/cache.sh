# shellcheck shell=bash
# The cache of everything fetched or built.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/dtpack-mpi

# cached NAME COMMAND...: runs `COMMAND... $CACHE/NAME` in an empty scratch folder, unless it has succeeded before.
cached() {
  local name=$1
  shift
  local entry=$CACHE/$name scratch=$CACHE/scratch/$name log=$CACHE/build-logs/$name.log lock
  mkdir -p "$CACHE/scratch" "$CACHE/build-logs"
  exec {lock}>"$scratch.lock"
  flock "$lock"
  if [[ ! -e $entry/.complete ]]; then
    note "preparing $name (log: $log)"
    rm -rf "$entry" "$scratch"
    mkdir -p "$entry" "$scratch"
    capture_status in_folder "$scratch" "$@" "$entry" >"$log" 2>&1
    if ((STATUS != 0)); then
      tail -n 20 "$log" >&2
      die "could not prepare $name"
    fi
    touch "$entry/.complete"
    rm -rf "$scratch"
  fi
  exec {lock}>&-
}
