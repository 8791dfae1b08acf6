# shellcheck shell=bash
# What the preloaded library prints, what it leaves alone, and how it shares a process.

# expect NAME PATTERN COMMAND...: the command must succeed, and its whole output match an extended regular expression.
expect() {
  local name=$1 pattern=$2 output
  if output=$(with_timeout env "${@:3}" 2>&1 | tee "$name.log") && [[ $output =~ $pattern ]]; then
    record_pass "$name"
  else
    record_failure "$name" "see $PWD/$name.log"
  fi
}

check_report() {
  local scene=(mpiexec -n 1 ./scenes columns) layout
  expect silent '^verified$' "${scene[@]}"
  expect report "taken over: 1[89][0-9][0-9] calls.*contiguous.*not yet.*layout: .* -n 1 'vector\(100,1,3,f64\)'" \
    DTPACK_REPORT=' 1 ' "${scene[@]}"
  layout=$(sed -n "s/^dtpack: .* layout: .*: -n \(.*\) '\(.*\)'\$/\1 \2/p" report.log)
  expect explain '100 at stride 24 of 8 bytes' \
    cargo run --quiet --manifest-path "$REPOSITORY/Cargo.toml" --profile test --package dtpack-cli -- explain -n "${layout% *}" "${layout#* }"
  expect never 'taken over: 0 calls.*2000 calls, 1600000 bytes, because DTPACK_TAKE_OVER is never|taken over: 0 calls.*is never' \
    DTPACK_REPORT=1 DTPACK_TAKE_OVER=Never "${scene[@]}"
  expect bad-setting 'DTPACK_REPORT is "yes", but must be one of 0, 1' DTPACK_REPORT=yes "${scene[@]}"
}

check_alignment() {
  local first second
  expect unchecked '^0x[0-9a-f ]*0x[0-9a-f]*.verified$' mpiexec -n 1 ./scenes misaligned
  expect misaligned verified DTPACK_CHECK_ALIGNMENT=1 mpiexec -n 1 ./scenes misaligned
  read -r first second < <(grep '^0x' misaligned.log)
  expect addresses "^[^@]* at $first: the ld [^@]*'vector\(2,1,2,ld\)'@[^@]* at $second: the i16 [^@]*@\$" \
    sh -c "grep '^dtpack' misaligned.log | tr '\n' @"
}

check_profiler() {
  local counts='1001 sends, 1001 receives, 1001 waits, 0 packed' work='taken over: [1-9]' scene=(mpiexec -n 1 ./scenes columns)
  compile_program profiler.so -shared -fPIC "$HERE/programs/profiler.c"
  expect profiler-before "$counts.*$work|$work.*$counts" DTPACK_REPORT=1 RANK_BEFORE="$PWD/profiler.so" "${scene[@]}"
  expect profiler-after "$counts.*$work|$work.*$counts" DTPACK_REPORT=1 RANK_HELPERS="$PWD/profiler.so" "${scene[@]}"
}

# The bytes that each life of a type leaks, in eight runs, least first.
leaks() {
  for _ in {1..8}; do with_timeout env "$@" mpiexec -n 1 ./scenes churn | sed -n 's/ bytes a life$//p'; done | sort -n
}

# MPICH 4.0 leaks by itself in about every second run, so its worst run is the bound for the library's best.
check_leaks() {
  expect churn 'taken over: [1-9]' DTPACK_REPORT=1 DTPACK_TAKE_OVER=always mpiexec -n 1 ./scenes churn
  expect no-leak '^$' test "$(leaks DTPACK_TAKE_OVER=always | sed -n 1p)" -le $(($(leaks PRELOADED=none | tail -n 1) + 4))
}

step_settings() {
  use_installed "$MPI"
  export PRELOADED=all
  compile_program scenes "$HERE/programs/scenes.c"
  check_report
  check_alignment
  check_profiler
  check_leaks
  if [[ $FAMILY == openmpi ]]; then
    expect other-machine 'taken over: 0 calls.*another machine' DTPACK_REPORT=1 DTPACK_TAKE_OVER=always mpiexec -n 1 ./scenes other-machine
  else
    expect short-of-memory 'memory is short' DTPACK_REPORT=1 mpiexec -n 1 ./scenes short-of-memory
    "$(compiler_for "$ARCH")" -shared -fPIC -Wl,-soname,libcuda.so.1 -o cuda.so "$HERE/programs/mock-cuda.c"
    expect device 'taken over: 0 calls.*on a GPU' DTPACK_REPORT=1 RANK_HELPERS="$PWD/cuda.so" mpiexec -n 1 ./scenes columns
  fi
}

# expect_aside NAME REASON COMPILER_OPTION...
expect_aside() {
  mkdir "$1"
  gcc -w -shared -fPIC -o "$1/libmock.so" "${@:3}" "$HERE/programs/mock-mpi.c"
  gcc -D_GNU_SOURCE -o "$1/program" "$HERE/programs/mock-mpi.c" -L"$1" -Wl,-rpath,"$PWD/$1" -lmock
  expect "$1-silent" '^$' LD_PRELOAD="$LIBRARY" "$1/program"
  expect "$1" "stood aside because $2" LD_PRELOAD="$LIBRARY" DTPACK_{REPORT,CHECK_ALIGNMENT}=1 DTPACK_TAKE_OVER=always "$1/program"
}

step_aside() {
  need_compiler x86_64
  install_dtpack x86_64
  LIBRARY=$CACHE/dtpack-x86_64/lib/libdtpack_preload.so
  expect no-mpi '^hello$' LD_PRELOAD="$LIBRARY" LD_BIND_NOW=1 DTPACK_REPORT=1 sh -c 'echo hello | cat'
  expect exports '^0$' sh -c "nm -D '$LIBRARY' | awk '/ [Uw] (P?MPI|opal|ompi)_|MPI_Get_version|yaksa_/ {n++} END {print n + 0}'"
  expect_aside unknown 'it is not an MPI that' -DNAME='"Another MPI 1.0"' -DSTANDARD=3
  expect_aside later-standard 'its version of the MPI standard' -DNAME='"MPICH Version: 9.0"' -DSTANDARD=6
  expect_aside later-open-mpi 'only versions' -DNAME='"Open MPI v6.0.0"' -DSTANDARD=4 -DCLASS_SIZE=200
  expect_aside debug-open-mpi 'its structures' -DNAME='"Open MPI v5.0.7"' -DSTANDARD=3 -DCLASS_SIZE=296
}
