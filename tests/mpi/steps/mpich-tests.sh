# shellcheck shell=bash
# MPICH's own tests on libyaksa. ch3 and ch4 share an ABI, so one build of the tests serves both.

configure_mpich_tests() {
  local arch=$1 options=()
  [[ $arch == x86_64 ]] || options=(--build=i686-linux-gnu)
  cd "$2" || exit
  "$SOURCE/test/mpi/configure" --with-mpi="$MPICH_PREFIX" --disable-fortran --disable-cxx --disable-shared \
    --disable-dependency-tracking --disable-maintainer-mode CFLAGS=-O1 "${options[@]}"
  make -j"$JOBS" -C dtpools
  make -j"$JOBS" -C util
}

use_mpich_tests() {
  local arch
  use_mpich "$1"
  arch=$(arch_of_mpich "$1")
  cached "mpich-tests-$arch" configure_mpich_tests "$arch"
  MPICH_TESTS=$CACHE/mpich-tests-$arch
}

# The entries that MPICH's configure enables, without their options for MPICH's own driver.
datatype_list() {
  awk '/^[a-z]/ {print "datatype/" $1, $2}' "$MPICH_TESTS/datatype/testlist"
}

# Builds and runs each "program ranks arguments" line of a file.
run_mpich_list() {
  local program ranks arguments
  while read -r program ranks arguments; do
    [[ $program != \#* ]] || continue
    if [[ ! -x $MPICH_TESTS/$program ]]; then
      make -C "$MPICH_TESTS/${program%/*}" "${program##*/}" >make.log 2>&1 </dev/null ||
        die "could not build $program, see $PWD/make.log"
    fi
    read -ra arguments <<<"$arguments"
    run_mpi_case ' No Errors' "$ranks" "$MPICH_TESTS/$program" "${arguments[@]}"
  done <"$1"
}

run_mpich_tests() {
  use_mpich_tests "$1"
  datatype_list >datatype-tests.txt
  [[ -s datatype-tests.txt ]] || die "MPICH's datatype list is empty"
  run_mpich_list datatype-tests.txt
  run_mpich_list "$HERE/steps/further-tests.txt"
}

run_crash_tests() {
  use_mpich_tests "$1"
  run_mpich_list "$HERE/steps/crash-tests.txt"
}

step_mpich_ch3() { run_mpich_tests ch3; }
step_mpich_ch4() { run_mpich_tests ch4; }

step_crashes() {
  [[ $MPI == libyaksa ]] || { run_installed_crash_tests; return; }
  (run_crash_tests ch3)
  (run_crash_tests ch4)
}

step_crashes_i686() { run_crash_tests ch3-i686; }
