# shellcheck shell=bash
# Types created, used and freed on several threads at once.

run_background_threads() {
  use_mpi "$1"
  compile_program background-threads "$HERE/programs/background-threads.c" -pthread
  run_mpi_case verified 2 ./background-threads
}

step_threads() {
  (run_background_threads ch3)
  [[ $MPI != libyaksa ]] || (run_background_threads ch4)
}
