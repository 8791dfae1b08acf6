# shellcheck shell=bash
# Debian's parallel HDF5 on our MPICH.

step_hdf5() {
  local program
  use_mpich ch3
  for program in hdf5-chunks hdf5-cache-image; do
    compile_hdf5_program "$program" "$HERE/programs/"{"$program",hdf5-blocks}.c
  done
  run_mpi_case verified 4 ./hdf5-chunks plain
  run_mpi_case verified 4 ./hdf5-chunks compressed
  rm -f chunks.h5
  run_mpi_case verified 6 ./hdf5-cache-image
}
