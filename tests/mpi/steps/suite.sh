# shellcheck shell=bash
# MPICH's portable test suite on an installed MPI.

# A case on more ranks runs on this many.
SUITE_RANKS=4
SUITE_SECONDS=30

# A test that needs what this MPI lacks is not built.
build_suite_folder() {
  make -k -j"$JOBS" -C "$SUITE/$1" || true
}

configure_suite() {
  local options=(--disable-fortran)
  [[ $STEP != f08 ]] || options=(--enable-fortran=all MPIFC=mpifort MPIF77=mpifort FC=mpifort F77=mpifort)
  [[ $ARCH == x86_64 ]] || options+=(--build="$ARCH-linux-gnu")
  cd "$1" || exit
  LD_LIBRARY_PATH=$RANK_LIBRARIES "$SOURCE/test/mpi/configure" MPICC=mpicc CC=mpicc MPIEXEC=mpiexec --enable-strictmpi --enable-checkerrors \
    --disable-{cxx,shared,spawn,threadcomm,dependency-tracking,maintainer-mode} --enable-threads --enable-romio CFLAGS='-O0 -w' "${options[@]}"
  make -j"$JOBS" -C dtpools
  make -j"$JOBS" -C util
}

# use_suite BUILDER FOLDER...: sets SUITE to a build of those tests by the MPI named BUILDER, and then uses this step's.
use_suite() {
  local name=suite-$1
  [[ $STEP != f08 ]] || name+=-fortran
  SUITE=$CACHE/$name
  need_source
  (
    use_installed "$1"
    cached "$name" configure_suite
    for folder in "${@:2}"; do cached "$name-${folder//\//-}" build_suite_folder "$folder"; done
  )
  use_installed "$MPI"
}

# One build serves all MPIs with the same binary interface.
suite_builder() {
  case $MPI in
    *-i686 | *-abi) echo "$MPI" ;;
    openmpi-*) echo openmpi-4.1 ;;
    *) echo mpich-4.0 ;;
  esac
}

# The folder's cases as "program ranks arguments". Of those that differ only in their arguments, it takes the first,
# and those with random datatypes and a small count.
suite_cases() {
  local lists=("$SUITE/$1/testlist") sources=$SOURCE/test/mpi/$1
  # Only some lists are made by configure.
  [[ -e ${lists[0]} ]] || lists=("$sources/testlist")
  [[ ! -e $sources/testlist.dtp ]] || lists+=("$sources/testlist.dtp")
  awk -v folder="$1" -v most="$SUITE_RANKS" '
    !/^ *[a-zA-Z]/ || NF < 2 || /xfail|mem=|env=|gpu|resultTest|strict=false/ { next }
    {
      arguments = ""
      for (i = 3; i <= NF; i++) if (sub(/^arg=/, "", $i)) arguments = arguments " " $i
      is_random = arguments ~ /-seed=/
      if (is_random && arguments !~ /(count|sendcnt)=512( |$)/) next
      if (seen[$1]++ < (is_random ? 2 : 1)) print folder "/" $1, ($2 < most ? $2 : most) arguments
    }' "${lists[@]}" | grep . || die "there are no tests in $1"
}

says_no_errors() { [[ $(without_remarks "$1" | tr -d ' ' | grep -aicx noerrors) == 1 ]]; }

# Runs each "program ranks arguments" line of standard input.
run_suite_cases() {
  local program ranks arguments unbuilt=0
  while read -r program ranks arguments; do
    [[ $program != \#* ]] || continue
    read -ra arguments <<<"$arguments"
    if [[ -x $SUITE/$program ]]; then
      wait_for_a_core
      in_own_folder run_foreign_case "$program $ranks ${arguments[*]}" says_no_errors "$ranks" "$SUITE/$program" "${arguments[@]}" &
    else
      ((++unbuilt))
    fi
  done
  wait
  echo "$unbuilt are not built for this MPI" >remark
}

# Tests of I/O use fixed file names.
in_own_folder() {
  local folder record
  folder=$(mktemp -d "$PWD/in-XXXXXX")
  for record in passed failed broken taken; do ln -s "$PWD/$record" "$folder/$record"; done
  in_folder "$folder" "$@"
}

run_suite_folders() {
  local folder CASE_SECONDS=$SUITE_SECONDS
  use_suite "$@"
  for folder in "${@:2}"; do suite_cases "$folder"; done | grep -E "${DTPACK_MPI_ONLY-}" >cases.txt
  run_suite_cases <cases.txt
}

step_suite() { run_suite_folders "$(suite_builder)" datatype pt2pt coll rma io threads/{pt2pt,coll,rma}; }
step_errors() { run_suite_folders "$(suite_builder)" errors/{coll,datatype,pt2pt,rma,io}; }
step_f08() { run_suite_folders "$MPI" f08/{datatype,pt2pt,coll,subarray,io}; }

# These must pass, whatever they do without the library.
run_installed_crash_tests() {
  local program ranks arguments
  use_suite "$MPI"
  while read -r program ranks arguments; do
    [[ $program != \#* ]] || continue
    read -ra arguments <<<"$arguments"
    make -C "$SUITE/${program%/*}" "${program##*/}" >make.log 2>&1 </dev/null || die "could not build $program, see $PWD/make.log"
    # A one-sided call is not staged, so it need not show any work.
    run_foreign_case "$program" says_no_errors "$ranks" "$SUITE/$program" "${arguments[@]}"
  done <"$HERE/steps/crash-tests.txt"
  [[ ! -e broken ]] || record_failure "$(xargs <broken)" "it fails with the library and without"
}
