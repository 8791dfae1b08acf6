# shellcheck shell=bash
# mpi4py's tests. Some fail on some MPIs, so dtpack is judged against a control: real Yaksa, or the plain MPI.

MPI4PY_VERSION=4.1.2
MPI4PY_ON_LIBYAKSA=(test_pack test_datatype test_util_dtlib test_io)
MPI4PY_PRELOADED=(test_{pack,datatype,util_dtlib,util_pkl5,io,rma,msgspec,request,grequest,threads,session}
  test_p2p_{buf,buf_matched,obj} test_cco_{buf,vec,ngh_buf})

install_mpi4py() {
  local prefix=$1
  python3 -m venv "$prefix/venv"
  "$prefix/venv/bin/pip" install --only-binary :all: "mpi4py==$MPI4PY_VERSION" numpy
  # Only the source archive has the tests.
  "$prefix/venv/bin/pip" download --no-deps --no-binary mpi4py "mpi4py==$MPI4PY_VERSION"
  tar xf mpi4py-*.tar.gz -C "$prefix" --strip-components=1 --no-same-owner --wildcards 'mpi4py-*/test/*'
}

# mpi4py opens its libraries at run time, where ldd cannot see them.
require_mpi4py_on_engine() {
  local library
  with_timeout "$CACHE/mpi4py/venv/bin/python" -c 'from mpi4py import MPI; print(open("/proc/self/maps").read())' >maps
  for library in "$MPICH_PREFIX/lib/libmpi.so.12" "$ENGINE_PREFIX/lib/libyaksa.so.0"; do
    grep -qF "$(realpath "$library")" maps || die "mpi4py does not load $library"
  done
}

# run_mpi4py_modules engine|control: leaves each rank's report in that folder, as MODULE.RANK. Failed tests give a
# non-zero status, so the reports decide.
run_mpi4py_modules() {
  local folder=$1 ENGINE=$ENGINE module command=("$CACHE/mpi4py/venv/bin/python" "$CACHE/mpi4py/test/main.py" --no-builddir)
  [[ $folder == engine ]] || ENGINE=yaksa
  use_mpi ch3
  mkdir "$folder"
  if [[ $MPI == libyaksa ]]; then
    export MPI4PY_LIBMPI=$MPICH_PREFIX/lib/libmpi.so.12
    require_mpi4py_on_engine
    for module in "${MPI4PY_MODULES[@]}"; do
      with_timeout mpiexec -n 2 -errfile-pattern "$folder/$module.%r" "${command[@]}" "$module" >"$folder/$module.out" || true
    done
    return
  fi
  export MPI4PY_LIBMPI=libmpi.so.12
  [[ $FAMILY != openmpi ]] || MPI4PY_LIBMPI=libmpi.so.40
  for module in "${MPI4PY_MODULES[@]}"; do
    RANK_ERRORS=$folder/$module with_dtpack "$([[ $folder == engine ]] && echo all || echo none)" \
      with_timeout mpiexec -n 2 "${command[@]}" "$module" >"$folder/$module.out" 2>&1 || true
    [[ $folder == control ]] || count_work "$folder/$module".[01]
  done
}

mpi4py_failures() { sed -nE 's/0x[0-9a-f]+/ADDRESS/g; /^(FAIL|ERROR): /p' "$1" | sort; }

mpi4py_tests_run() { sed -nE 's/^Ran ([0-9]+) tests? .*/\1/p' "$1"; }

mpi4py_tests_skipped() { sed -nE 's/^(OK|FAILED) .*skipped=([0-9]+).*/\2/p' "$1"; }

compare_mpi4py_report() {
  local name=$1 report=engine/$1 control=control/$1 new_failures
  touch "$report"
  if [[ ! $(mpi4py_tests_run "$control") ]]; then
    [[ $MPI != libyaksa ]] || die "the control run did not finish, see $PWD/$control"
    echo "$name" >>broken
    return
  fi
  new_failures=$(comm -23 <(mpi4py_failures "$report") <(mpi4py_failures "$control") | wc -l)
  if [[ $(mpi4py_tests_run "$report") != "$(mpi4py_tests_run "$control")" ]]; then
    record_failure "$name" "did not run to the end, see $PWD/$report"
  elif [[ $(mpi4py_tests_skipped "$report") -gt $(mpi4py_tests_skipped "$control") ]]; then
    record_failure "$name" "skipped tests that the control runs, see $PWD/$report"
  elif ((new_failures > 0)); then
    record_failure "$name" "$new_failures failures that the control does not have, see $PWD/$report"
  else
    record_pass "$name"
  fi
}

describe_mpi4py_totals() {
  local module tests=0 skipped=0 failures=0 control_failures=0
  for module in "${MPI4PY_MODULES[@]}"; do
    tests=$((tests + $(mpi4py_tests_run "engine/$module.0") + 0))
    skipped=$((skipped + $(mpi4py_tests_skipped "engine/$module.0") + 0))
    failures=$((failures + $(mpi4py_failures "engine/$module.0" | wc -l)))
    control_failures=$((control_failures + $(mpi4py_failures "control/$module.0" | wc -l)))
  done
  echo "a rank has $tests tests, $skipped skipped by mpi4py, $failures failing subtests (the control: $control_failures)"
}

step_mpi4py() {
  local module MPI4PY_MODULES=("${MPI4PY_PRELOADED[@]}")
  [[ $MPI != libyaksa ]] || MPI4PY_MODULES=("${MPI4PY_ON_LIBYAKSA[@]}")
  need_packages python3-venv
  cached mpi4py install_mpi4py
  (run_mpi4py_modules engine)
  (run_mpi4py_modules control)
  for module in "${MPI4PY_MODULES[@]}"; do
    compare_mpi4py_report "$module.0"
    compare_mpi4py_report "$module.1"
  done
  describe_mpi4py_totals >remark
}
