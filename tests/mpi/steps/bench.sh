# shellcheck shell=bash
# Times the engine against real Yaksa: one program and one optimised MPICH, with only libyaksa swapped.

BENCH_ROUNDS=${DTPACK_MPICH_ROUNDS:-5}

run_bench_round() {
  local ENGINE=$1 side=$2
  use_mpich ch4
  require_mpich_and_engine_loaded ./bench
  if with_timeout mpiexec -n 2 ./bench >round.log 2>&1 && [[ $(tail -n 1 round.log) == verified ]]; then
    cat round.log >>"$side.tsv"
    record_pass "$side"
  else
    record_failure "$side" "see $PWD/round.log"
    return 1
  fi
}

step_bench() {
  local round
  (
    use_mpich ch4
    compile_with_debian_hdf5 bench "$HERE"/bench/*.c
  )
  # The engines take turns, so that a change in the machine's load meets both.
  for ((round = 0; round < BENCH_ROUNDS; round++)); do
    (run_bench_round yaksa control)
    (run_bench_round "$ENGINE" engine)
  done
  awk -v engine="${ENGINE##*/}" -f "$HERE/bench/table.awk" control.tsv engine.tsv
}
