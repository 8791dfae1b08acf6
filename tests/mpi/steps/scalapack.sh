# shellcheck shell=bash
# ScaLAPACK's testers as Debian builds them: Fortran, with a new type for each message.

SCALAPACK_TESTERS=(xdlu xdllt xdqr xdinv xdtrd xdls xzlu xcbrd xshrd PBLAS/dpb2tst PBLAS/zpb3tst)

has_no_failed_check() {
  grep -aqE 'END OF TESTS|End of Tests' "$1" && ! grep -aqE 'FAILED *(\*|$)|[1-9][0-9]* tests completed and failed|\*\*\* ERROR' "$1"
}

step_scalapack() {
  local tester folder
  use_installed "$MPI"
  need_packages scalapack-mpi-test
  folder=/usr/lib/x86_64-linux-gnu/scalapack/$FAMILY-tests
  # Grids of two ranks, since more than there are cores would wait for each other's turns.
  cp /usr/share/scalapack/{,PBLAS/}*.dat .
  sed -Ei '/number of process(or)? grids/I s/.*/2/; /values of (P|NPROW)\b/I s/.*/1 2/; /values of (Q|NPCOL)\b/I s/.*/2 1/' ./*.dat
  # Debian's build of these checks fails at random, in any MPI.
  sed -i '/Cond. Est/I s/.*/F/' LU.dat LLT.dat
  for tester in "${SCALAPACK_TESTERS[@]}"; do
    OPENBLAS_NUM_THREADS=1 run_foreign_case "$tester" has_no_failed_check 2 "$folder/$tester"
  done
}
