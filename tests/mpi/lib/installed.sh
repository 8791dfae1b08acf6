# shellcheck shell=bash
# The prebuilt MPIs into which dtpack is preloaded. Each is put on PATH as `mpicc`, `mpifort` and `mpiexec`.
#
# A function `describe_*` sets these:
#   FAMILY     openmpi, mpich or abi: the binary interface
#   FOUND      how dtpack's report must name it
#   C_FLAGS    what compiles and links a C program
#   FORTRAN    the same for Fortran, with the compiler, if there are bindings
#   LAUNCHER   its mpiexec
#   LIBRARIES  the folders that its ranks load from

install_from_conda() {
  local prefix=${*: -1}/prefix
  command -v micromamba || die "this step needs micromamba on PATH"
  micromamba create -y -p "$prefix" -c conda-forge "${@:1:$#-1}"
}

install_intel() {
  python3 -m venv "$1/prefix"
  "$1/prefix/bin/pip" install --no-deps impi-rt==2021.19.3 impi-devel==2021.19.0
}

describe_debian_openmpi() {
  local root='' libraries
  if [[ $ARCH == x86_64 ]]; then
    need_packages libopenmpi-dev openmpi-bin gfortran
    FORTRAN=(mpifort.openmpi)
  else
    need_debian_root libopenmpi-dev openmpi-bin
    root=$DEBIAN_ROOT
  fi
  libraries=$root/usr/lib/$(debian_triplet)
  FAMILY=openmpi FOUND='Open MPI v4.1' LAUNCHER=(mpiexec.openmpi) LIBRARIES=$libraries:$root/lib/$(debian_triplet)
  C_FLAGS=(-isystem "$libraries/openmpi/include" -L"$libraries" "-Wl,-rpath-link,$LIBRARIES" -l:libmpi.so.40)
  # A launcher for 64 bits does not answer these ranks.
  [[ -z $root ]] || LAUNCHER=(env "LD_LIBRARY_PATH=$LIBRARIES" "OPAL_DESTDIR=$root" "PMIX_DESTDIR=$root"
    "PMIX_MCA_mca_base_component_path=$libraries/pmix2/lib/pmix" PMIX_MCA_gds=hash "$root/usr/bin/orterun")
}

describe_debian_mpich() {
  local root='' libraries
  need_packages mpich libmpich-dev gfortran
  FORTRAN=(mpifort.mpich)
  if [[ $ARCH != x86_64 ]]; then
    need_debian_root libmpich-dev
    root=$DEBIAN_ROOT FORTRAN=()
  fi
  libraries=$root/usr/lib/$(debian_triplet)
  FAMILY=mpich FOUND='MPICH Version: 4.0' LAUNCHER=(mpiexec.mpich) LIBRARIES=$libraries:$root/lib/$(debian_triplet)
  C_FLAGS=(-isystem "$root/usr/include/$(debian_triplet)/mpich" -L"$libraries" "-Wl,-rpath-link,$LIBRARIES" -l:libmpich.so.12)
  [[ $ARCH != s390x ]] || export RANK_EMULATOR="qemu-s390x -L $root"
  ln -sf "$libraries/libmpich.so.12" "$TOOLS/libmpi.so.12"
}

# describe_prefix PREFIX FAMILY FOUND
describe_prefix() {
  PREFIX=$1 FAMILY=$2 FOUND=$3 LAUNCHER=("$1/bin/mpiexec") LIBRARIES=$1/lib
  C_FLAGS=(-isystem "$1/include" -L"$1/lib" "-Wl,-rpath-link,$1/lib" -lmpi)
  case $FAMILY in
    abi) C_FLAGS=(-DMPI_ABI "${C_FLAGS[@]/#-lmpi/-lmpi_abi}") ;;
    mpich)
      # Debian's programs know the libraries by these names.
      ln -sf "$1/lib/libmpi.so.12" "$TOOLS/libmpich.so.12"
      ln -sf "$1/lib/libmpifort.so.12" "$TOOLS/libmpichfort.so.12"
      ;;
  esac
}

describe_installed() {
  case $1 in
    openmpi-4.1*) describe_debian_openmpi ;;
    mpich-4.0*) describe_debian_mpich ;;
    openmpi-5.0*)
      need_packages gfortran
      cached openmpi-5.0 install_from_conda openmpi=5.0
      describe_prefix "$CACHE/openmpi-5.0/prefix" openmpi 'Open MPI v5.0'
      FORTRAN=(gfortran -I"$PREFIX/include" -L"$PREFIX/lib" "-Wl,-rpath-link,$PREFIX/lib" -lmpi_usempif08 -lmpi_usempi_ignore_tkr -lmpi_mpifh -lmpi)
      ;;
    mpich-5.0*)
      # Its Fortran modules need the compiler that made them.
      cached mpich-5.0 install_from_conda mpich=5.0 gfortran
      describe_prefix "$CACHE/mpich-5.0/prefix" "$([[ $1 == *-abi ]] && echo abi || echo mpich)" 'MPICH Version: 5.0'
      [[ $FAMILY == abi ]] || FORTRAN=("$PREFIX/bin/gfortran" -I"$PREFIX/include" -L"$PREFIX/lib" -lmpifort -lmpi)
      ;;
    mpich-3.4)
      cached mpich-3.4 install_from_conda mpich=3.4
      describe_prefix "$CACHE/mpich-3.4/prefix" mpich 'MPICH Version: 3.4'
      ;;
    intel)
      need_packages python3-venv
      cached intel install_intel
      describe_prefix "$CACHE/intel/prefix" mpich 'Intel(R) MPI'
      export I_MPI_ROOT=$PREFIX I_MPI_FABRICS=shm I_MPI_HYDRA_BOOTSTRAP=fork I_MPI_HYDRA_IFACE=lo I_MPI_PIN=0
      [[ $STEP == bench ]] || export I_MPI_THREAD_YIELD=2 I_MPI_SPIN_COUNT=1
      ;;
  esac
}

# write_tool NAME BEFORE AFTER: a script that puts its arguments between two quoted commands.
write_tool() {
  printf '#!/usr/bin/env bash\nexec %s "$@" %s\n' "$2" "${3-}" >"$TOOLS/$1"
  chmod +x "$TOOLS/$1"
}

# Everything stays on this machine.
keep_to_shared_memory() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm_rsh_agent=false
  export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl='^tcp,ofi,uct,usnic,openib' OMPI_MCA_pml=ob1 OMPI_MCA_osc='^ucx'
  export HYDRA_LAUNCHER=fork HYDRA_IFACE=lo UCX_TLS=self,sm UCX_LOG_LEVEL=error MPIR_CVAR_CH4_NETMOD=ucx
  export FI_TCP_IFACE=lo FI_SOCKETS_IFACE=lo
  [[ $1 != *-ucx ]] || export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any
  [[ $FAMILY != openmpi || $STEP == @(bench|fft) ]] || LAUNCHER+=(--oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
}

use_installed() {
  TOOLS=$RUN_DIR/tools-$1 ARCH=x86_64 FORTRAN=()
  [[ $1 != *-@(i686|s390x) ]] || ARCH=${1##*-}
  mkdir -p "$TOOLS"
  need_compiler "$ARCH"
  install_dtpack "$ARCH"
  describe_installed "$1"
  keep_to_shared_memory "$1"
  export RANK_DTPACK=$CACHE/dtpack-$ARCH/lib/libdtpack_preload.so RANK_LIBRARIES=$TOOLS:$LIBRARIES RANK_HELPERS=''
  if [[ $1 == mpich-* && $ARCH == x86_64 && $STEP != @(bench|fft) ]]; then
    gcc -D_GNU_SOURCE -O2 -shared -fPIC -o "$TOOLS/yield.so" "$HERE/programs/yield.c"
    RANK_HELPERS=$TOOLS/yield.so
  fi
  write_tool mpicc "$(compiler_for "$ARCH")" "${C_FLAGS[*]@Q}"
  ((${#FORTRAN[@]} == 0)) || write_tool mpifort "${FORTRAN[0]@Q}" "$(printf '%q ' "${FORTRAN[@]:1}" -O1)"
  # shellcheck disable=SC2016 # the script expands these
  printf '#!/usr/bin/env bash\nexec %s -n "$2" %q "${@:3}"\n' "${LAUNCHER[*]@Q}" "$HERE/lib/rank" >"$TOOLS/mpiexec"
  chmod +x "$TOOLS/mpiexec"
  export PATH=$TOOLS:$PATH
}

# use_mpi FLAVOUR: the MPI of this step. For libyaksa, that is one of our builds of MPICH.
use_mpi() {
  if [[ $MPI == libyaksa ]]; then use_mpich "$1"; else use_installed "$MPI"; fi
}
