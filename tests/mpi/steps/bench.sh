# shellcheck shell=bash
# benches/mpi on each MPI. The control is the MPI alone, or for libyaksa the same MPICH on real Yaksa.

BENCH=$REPOSITORY/benches/mpi
export ROUNDS=${DTPACK_MPI_ROUNDS:-5}

# compare_preloaded ARGUMENT...
compare_preloaded() { "$BENCH/run" --sides 'The MPI alone' LD_PRELOAD= "LD_PRELOAD=$RANK_DTPACK" "$@"; }

step_bench() {
  local yaksa
  use_mpi ch4
  if [[ $MPI == libyaksa ]]; then
    need_debian_hdf5
    yaksa=$(select_engine yaksa x86_64 && echo "$ENGINE_PREFIX")
    "$BENCH/run" --sides Yaksa "LD_LIBRARY_PATH=$MPICH_PREFIX/lib:$yaksa/lib" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" --flags "${HDF5_FLAGS[*]}"
  elif [[ $FAMILY == abi ]]; then
    compare_preloaded
  else
    need_debian_hdf5
    compare_preloaded --flags "${HDF5_FLAGS[*]} -Wl,--allow-shlib-undefined"
  fi
  record_pass bench
}

step_fft() {
  use_installed "$MPI"
  cached "fft-$FAMILY" install_from_conda mpi4py-fft "$FAMILY=5.0"
  OMP_NUM_THREADS=1 compare_preloaded "$CACHE/fft-$FAMILY/prefix/bin/python" "$BENCH/fft.py"
  record_pass fft
}
