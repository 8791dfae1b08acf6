# shellcheck shell=bash
# Running a case with the library preloaded, and reading its report.

# with_dtpack all|even|odd COMMAND...: preloads those ranks. They take over all that they can, and report.
with_dtpack() {
  PRELOADED=$1 DTPACK_TAKE_OVER=${TAKE_OVER:-always} DTPACK_REPORT=1 "${@:2}"
}

# log_with_dtpack LOG all|even|odd RANKS COMMAND...: a launcher may cut one rank's long report into another's, so each
# rank's errors go to a file first.
log_with_dtpack() {
  local log=$1 status=0
  RANK_ERRORS=$log with_dtpack "$2" with_timeout mpiexec -n "${@:3}" >"$log" 2>&1 || status=$?
  cat "$log".[0-9]* >>"$log" && rm "$log".[0-9]*
  return "$status"
}

bytes_taken_over() {
  sed -nE 's/^dtpack: .*: taken over: [0-9]+ calls, ([0-9]+) bytes$/\1/p' "$@" | awk '{sum += $1} END {printf "%.0f", sum}'
}

# Whether the report in a log names this MPI, and the library did not stand aside.
reports_this_mpi() { grep -aF ": found $FOUND" "$1" | grep -qv 'stood aside'; }

# Adds a log's bytes to the step's, which must not stay at zero.
count_work() { bytes_taken_over "$@" | xargs echo >>taken; }

# run_foreign_case NAME JUDGE RANKS COMMAND...: another project's test, which need not pass on every MPI. It fails only
# if it passes without the library. `JUDGE LOG` says whether a run that exited with 0 has passed.
run_foreign_case() {
  local name=$1 judge=$2 ranks=$3 log status=0
  shift 3
  log=$(mktemp "$PWD/case-XXXXXX.log")
  log_with_dtpack "$log" all "$ranks" "$@" || status=$?
  if ((status == 0)) && "$judge" "$log"; then
    if reports_this_mpi "$log"; then
      count_work "$log"
      record_pass "$name"
      rm "$log"
    else
      record_failure "$name" "the report does not name $FOUND, see $log"
    fi
  elif with_timeout mpiexec -n "$ranks" "$@" >"$log.plain" 2>&1 && "$judge" "$log.plain"; then
    if ((status == 124)) && [[ -z ${IS_RETRY-} ]]; then
      # Ranks that spin on fewer cores take very uneven times.
      IS_RETRY=yes CASE_SECONDS=$((4 * CASE_SECONDS)) run_foreign_case "$name" "$judge" "$ranks" "$@"
    else
      record_failure "$name" "it passes only without the library, see $log"
    fi
  else
    echo "$name" >>broken
  fi
}

# run_preloaded_case all|even|odd EXPECTED RANKS COMMAND...: one of our programs, in which the library must do work.
run_preloaded_case() {
  local which=$1 expected=$2 ranks=$3 log name
  shift 3
  log=$(mktemp "$PWD/case-XXXXXX.log") name="-n $ranks $* ($which preloaded, ${TAKE_OVER:-always})"
  if ! log_with_dtpack "$log" "$which" "$ranks" "$@"; then
    record_failure "$name" "it ended with an error, see $log"
  elif [[ $(without_remarks "$log") != "$expected" ]]; then
    record_failure "$name" "unexpected output, see $log"
  elif ! reports_this_mpi "$log" || [[ $(bytes_taken_over "$log") == 0 ]]; then
    record_failure "$name" "the report shows no work in $FOUND, see $log"
  else
    count_work "$log"
    record_pass "$name"
    rm "$log"
  fi
}
