# shellcheck shell=bash
# Accumulates into pair types, for which MPICH reads the engine's segment lists.

run_pairs() {
  use_mpich "$1"
  compile_program pairs "$HERE/programs/pairs.c"
  run_mpi_case verified 2 ./pairs
}

step_pairs() {
  (run_pairs ch3)
  (run_pairs ch4)
}
