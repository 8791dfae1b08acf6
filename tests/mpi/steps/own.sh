# shellcheck shell=bash
# Our own tests of the preloaded library's results.

RANDOM_CASES=${DTPACK_MPI_CASES:-300}

# in_every_mix RANKS COMMAND...: plain, preloaded, and with only some ranks preloaded.
in_every_mix() {
  run_mpi_case verified "$@"
  run_preloaded_case even verified "$@"
  run_preloaded_case odd verified "$@"
  TAKE_OVER=auto run_preloaded_case all verified "$@"
}

check_random_types() {
  local cases=$RANDOM_CASES wrong
  # On 32 bits the default for windows refuses some legal types.
  [[ $MPI != openmpi-*-i686 ]] || export OMPI_MCA_osc=sm
  [[ $ARCH != s390x ]] || cases=$((cases / 10))
  (cd "$REPOSITORY" && cargo run --quiet --profile test --package dtpack-oracle -- "$FAMILY" "$ARCH" "$cases") >cases.txt
  compile_program random-types "$HERE/programs/random-types.c"
  compile_program random-large-types -DLARGE_COUNTS "$HERE/programs/random-types.c"
  with_timeout mpiexec -n 2 ./random-types cases.txt screen >screen.txt 2>&1 || die "the plain run failed, see $PWD/screen.txt"
  mapfile -t wrong < <(grep -x '[0-9]*' screen.txt)
  ((${#wrong[@]} == 0)) || echo "the MPI alone gets ${#wrong[@]} of $cases random types wrong" >remark
  in_every_mix 2 ./random-types cases.txt "${wrong[@]}"
  if [[ $FAMILY == openmpi ]]; then
    # Short fragments of an odd length.
    export OMPI_MCA_btl_{sm,vader}_{eager_limit,rndv_eager_limit,max_send_size}=1021 UCX_MM_SEG_SIZE=1021
    run_preloaded_case even verified 2 ./random-types cases.txt "${wrong[@]}"
    unset OMPI_MCA_btl_{sm,vader}_{eager_limit,rndv_eager_limit,max_send_size} UCX_MM_SEG_SIZE
  else
    run_preloaded_case all verified 2 ./random-large-types cases.txt
  fi
}

check_collectives() {
  compile_program collectives "$HERE/programs/collectives.c"
  compile_program large-collectives -DLARGE_COUNTS "$HERE/programs/collectives.c"
  in_every_mix 3 ./collectives
  run_preloaded_case all verified 4 ./large-collectives
}

check_requests() {
  compile_program requests "$HERE/programs/requests.c" -pthread
  # MPICH leaks the types of some cancelled and freed requests.
  REMARKS='leaked handle pool objects' run_mpi_case verified 2 ./requests $((RANDOM_CASES * 100))
}

check_mistakes() {
  local handler
  compile_program mistakes "$HERE/programs/mistakes.c"
  for handler in '' own-handler; do
    with_timeout mpiexec -n 1 ./mistakes $handler >plain.txt 2>&1 || die "the plain run failed, see $PWD/plain.txt"
    run_preloaded_case all "$(<plain.txt)" 1 ./mistakes $handler
  done
}

check_bindings() {
  local binding
  for binding in 77 90 2008; do
    mpifort -DBINDING=$binding -w -o "fortran-$binding" "$HERE/programs/bindings.F90"
    run_mpi_case verified 2 "./fortran-$binding"
  done
}

step_own() {
  use_installed "$MPI"
  check_random_types
  check_collectives
  # Open MPI's UCX layer fails this model now and then by itself, and the library touches no request there.
  [[ $MPI == *-ucx ]] || check_requests
  check_mistakes
  ((${#FORTRAN[@]} == 0)) || check_bindings
}
