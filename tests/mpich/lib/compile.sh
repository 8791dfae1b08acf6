# shellcheck shell=bash
# Compiling this folder's own C programs against the MPICH in use.

# compile_program OUTPUT ARGUMENT...
compile_program() {
  mpicc -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -I"$HERE/programs" -o "$@"
}

compile_with_debian_hdf5() {
  need_packages libhdf5-mpich-dev
  compile_program "$@" -isystem /usr/include/hdf5/mpich -lhdf5_mpich
  # A second MPI library in the process would take HDF5's calls away from the engine.
  if ldd "$1" | grep 'libmpich\.so' | grep -qvF "$MPICH_PREFIX/"; then
    die "$1 loads the system's MPICH"
  fi
}

compile_with_conda_hdf5() {
  need_conda_libraries
  compile_program "$@" -isystem "$CONDA_LIBRARIES/include" \
    -L"$CONDA_LIBRARIES/lib" -Wl,-rpath,"$CONDA_LIBRARIES/lib" -lhdf5
}
