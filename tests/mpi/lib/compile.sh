# shellcheck shell=bash
# Compiling this folder's own C programs against the MPI in use.

# compile_program OUTPUT ARGUMENT...
compile_program() {
  mpicc -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -I"$HERE/programs" -o "$@"
}

# Sets HDF5_FLAGS.
need_debian_hdf5() {
  local family=${FAMILY:-mpich}
  need_packages "libhdf5-$family-dev"
  HDF5_FLAGS=(-isystem "/usr/include/hdf5/$family" "-lhdf5_$family")
}

compile_with_debian_hdf5() {
  need_debian_hdf5
  compile_program "$@" "${HDF5_FLAGS[@]}" -Wl,--allow-shlib-undefined
  # A second MPI library in the process would take HDF5's calls away from the engine.
  if [[ $MPI == libyaksa ]] && ldd "$1" | grep 'libmpich\.so' | grep -qvF "$MPICH_PREFIX/"; then
    die "$1 loads the system's MPICH"
  fi
}

compile_with_conda_hdf5() {
  need_conda_libraries
  compile_program "$@" -isystem "$CONDA_LIBRARIES/include" \
    -L"$CONDA_LIBRARIES/lib" -Wl,-rpath,"$CONDA_LIBRARIES/lib" -lhdf5 -Wl,--allow-shlib-undefined
}
