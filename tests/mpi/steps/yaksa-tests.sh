# shellcheck shell=bash
# Yaksa's own test lists, compiled against the engine's header. The stream list is left out: it needs a GPU.

YAKSA_LISTS=(simple/testlist.gen {pack,iov,flatten}/testlist{,.threads}.gen pack/testlist.blocking.gen)
YAKSA_DIVISOR=${DTPACK_MPI_DIVISOR:-8}

# Stands in for the header that Yaksa's configure writes; the tests take only alignments from it.
write_yaksa_config() {
  local macro type
  printf '#include <%s.h>\n' stddef stdint
  grep -ohE 'ALIGNOF_\w+' "$1/dtpools/src/dtpools_misc.c" | sort -u | while read -r macro; do
    type=${macro#ALIGNOF_}
    case $type in
      _BOOL) type=_Bool ;;
      BYTE) type=char ;;
      *_T) type=${type,,} ;;
      *) type=${type,,} type=${type//_/ } ;;
    esac
    echo "#define $macro _Alignof($type)"
  done
}

compile_yaksa_tests() {
  local arch=$1 tests=$2 program helpers
  local compile=("$(compiler_for "$arch")" -O2 -w -pthread -I. -I"$ENGINE_PREFIX/include" -I"$tests/dtpools/src")
  write_yaksa_config "$tests" >yaksa_config.h
  "${compile[@]}" -c "$tests"/dtpools/src/*.c
  for program in simple/{simple_test,threaded_test,lbub,test_contig} pack/pack iov/iov flatten/flatten; do
    helpers=(dtpools*.o)
    [[ $program != pack/pack ]] || helpers+=("$tests"/pack/pack-*.c)
    mkdir -p "test/${program%/*}"
    "${compile[@]}" -o "test/$program" "$tests/$program.c" "${helpers[@]}" -L"$ENGINE_PREFIX/lib" -lyaksa -lm
    require_engine_loaded "test/$program"
  done
}

scaled_yaksa_commands() {
  awk -v divisor="$YAKSA_DIVISOR" '/^test/ {
    for (i = 1; i < NF; i++)
      if ($i == "-iters") $(i + 1) = int(($(i + 1) + divisor - 1) / divisor)
    print
  }' "$@"
}

run_yaksa_tests() {
  local arch=$1 tests=$SOURCE/modules/yaksa/test command
  select_engine "$ENGINE" "$arch"
  export LD_LIBRARY_PATH=$ENGINE_PREFIX/lib
  need_source
  compile_yaksa_tests "$arch" "$tests"
  scaled_yaksa_commands "${YAKSA_LISTS[@]/#/$tests/}" >commands
  while read -ra command; do
    run_case_in_parallel "${command[*]}" '' "${command[@]}"
  done <commands
  wait
  echo "1/$YAKSA_DIVISOR of the iterations" >remark
}

step_yaksa_tests() { run_yaksa_tests x86_64; }
step_yaksa_tests_i686() { run_yaksa_tests i686; }
