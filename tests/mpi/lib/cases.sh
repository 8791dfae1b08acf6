# shellcheck shell=bash
# Running a step's cases and counting their outcomes. A step runs in a folder of its own, which holds its logs.

CASE_SECONDS=${DTPACK_MPI_TIMEOUT:-300}

record_pass() { echo "$1" >>passed; }

# record_failure NAME REASON
record_failure() {
  echo "$1" >>failed
  note "  FAILED $1: $2"
}

with_timeout() { timeout --kill-after=10 "$CASE_SECONDS" "$@" </dev/null; }

# A log without dtpack's report, and without the lines that match REMARKS.
without_remarks() { grep -av -e '^dtpack: ' -e "${REMARKS:-^dtpack: }" "$1" || true; }

# run_case NAME EXPECTED COMMAND...: passes if COMMAND succeeds and prints only EXPECTED, in any letter case.
# The output counts because several of Yaksa's and MPICH's tests report wrong data and still exit with 0.
run_case() {
  local name=$1 expected=$2 log status=0
  shift 2
  log=$(mktemp "$PWD/case-XXXXXX.log")
  # The group also sends the shell's own report of a crash to the log.
  { with_timeout "$@"; } >"$log" 2>&1 || status=$?
  if ((status == 124)); then
    record_failure "$name" "no result after $CASE_SECONDS s, see $log"
  elif ((status != 0)); then
    record_failure "$name" "exit status $status, see $log"
  elif [[ $(without_remarks "$log" | tr '[:upper:]' '[:lower:]') != "${expected,,}" ]]; then
    record_failure "$name" "unexpected output, see $log"
  else
    record_pass "$name"
    rm "$log"
  fi
}

wait_for_a_core() {
  while (($(jobs -pr | wc -l) >= JOBS)); do wait -n || true; done
}

# Like run_case, with one case on each core. End the series with `wait`.
run_case_in_parallel() {
  wait_for_a_core
  run_case "$@" &
}

# run_mpi_case EXPECTED RANKS PROGRAM [ARGUMENT...]: on an installed MPI, without the library and with it.
run_mpi_case() {
  local expected=$1 ranks=$2 program=$3
  shift 3
  [[ $MPI != libyaksa ]] || require_mpich_and_engine_loaded "$program"
  run_case "${MPICH_FLAVOUR-plain} -n $ranks ${program##*/}${*:+ $*}" "$expected" mpiexec -n "$ranks" "$program" "$@"
  [[ $MPI == libyaksa ]] || run_preloaded_case all "$expected" "$ranks" "$program" "$@"
}

# Runs the function step_NAME, prints the step's summary line and sets STEP_PASSED.
run_step() {
  local step=$1 folder=$RUN_DIR/$MPI-$1 start=$SECONDS passed failed taken remark='' verdict=FAILED
  STEP=$step
  rm -rf "$folder"
  mkdir "$folder"
  touch "$folder"/{passed,failed}
  capture_status in_folder "$folder" "step_${step//-/_}"
  passed=$(wc -l <"$folder/passed")
  failed=$(wc -l <"$folder/failed")
  [[ ! -e $folder/remark ]] || remark="; $(<"$folder/remark")"
  [[ ! -e $folder/broken ]] || remark+="; $(wc -l <"$folder/broken") fail without the library too"
  if [[ -e $folder/taken ]]; then
    taken=$(awk '{sum += $1} END {printf "%.0f", sum}' "$folder/taken")
    remark+="; $taken bytes taken over"
  fi
  ((STATUS == 0)) || remark+="; stopped by an error"
  STEP_PASSED=$((STATUS == 0 && passed > 0 && failed == 0 && ${taken-1} > 0))
  ((!STEP_PASSED)) || verdict=ok
  printf '%-6s %-26s %d passed, %d failed%s (%d s)\n' "$verdict" "$MPI:$step" "$passed" "$failed" "$remark" $((SECONDS - start))
}
