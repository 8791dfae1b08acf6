# shellcheck shell=bash
# Parallel HDF5: Debian's, and conda-forge's much newer one.

# Open MPI's own I/O moves these programs' data without any datatype, so the library would have no work.
use_romio() { export OMPI_MCA_io=^ompio; }

run_hdf5_programs() {
  local origin=$1 program
  for program in chunks cache-image; do
    "compile_with_${origin}_hdf5" "$origin-hdf5-$program" "$HERE/programs/hdf5-"{"$program",blocks}.c
  done
  run_mpi_case verified 4 "./$origin-hdf5-chunks" plain
  run_mpi_case verified 4 "./$origin-hdf5-chunks" compressed
  rm -f chunks.h5
  run_mpi_case verified 6 "./$origin-hdf5-cache-image"
}

step_hdf5() {
  use_mpi ch3
  use_romio
  run_hdf5_programs debian
  # conda-forge builds it for Open MPI 5.
  [[ $MPI == openmpi-4* ]] || run_hdf5_programs conda
}
