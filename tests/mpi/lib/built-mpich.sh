# shellcheck shell=bash
# The three builds of MPICH. Each is configured against dtpack, with the recipe of docs/mpi.md.

arch_of_mpich() {
  if [[ $1 == ch3-i686 ]]; then echo i686; else echo x86_64; fi
}

build_mpich() {
  local flavour=$1 prefix=$2 options
  select_engine dtpack "$(arch_of_mpich "$flavour")"
  # ch3 yields while it waits, because tests start more ranks than a small machine has cores.
  case $flavour in
    ch3) options=(--with-device=ch3:nemesis --with-pm=hydra --enable-fast=O0 --enable-yield=sched_yield) ;;
    ch3-i686) options=(--with-device=ch3:nemesis --with-pm=gforker --enable-fast=O0 --enable-yield=sched_yield
      --disable-romio --build=i686-linux-gnu CC=i686-linux-gnu-gcc) ;;
    # Optimised, since it also serves the benchmark. Inlining its transports would multiply the build time.
    ch4) options=(--with-device=ch4:ucx --with-ucx=/usr --with-pm=gforker --enable-fast=O2
      --disable-ch4-netmod-inline --disable-ch4-shm-inline) ;;
  esac
  "$SOURCE/configure" --prefix="$prefix" --with-datatype-engine=yaksa --with-yaksa="$ENGINE_PREFIX" \
    LDFLAGS="-Wl,-rpath,$ENGINE_PREFIX/lib" \
    --enable-threads=multiple --enable-romio --with-file-system=ufs --disable-fortran --disable-cxx \
    --disable-static --without-hwloc --without-cuda --without-hip --without-ze \
    --disable-dependency-tracking --disable-maintainer-mode --disable-doc "${options[@]}"
  make -j"$JOBS"
  make install
  # Debian's HDF5 knows the library by this name.
  ln -s libmpi.so.12 "$prefix/lib/libmpich.so.12"
}

# use_mpich ch3|ch4|ch3-i686: puts that MPICH first on the search paths, on the chosen engine.
use_mpich() {
  MPICH_FLAVOUR=$1 ARCH=$(arch_of_mpich "$1")
  MPICH_PREFIX=$CACHE/mpich-$1
  select_engine "$ENGINE" "$(arch_of_mpich "$1")"
  unset LD_LIBRARY_PATH
  need_source
  need_packages perl python3
  [[ $1 != ch4 ]] || need_packages libucx-dev
  cached "mpich-$1" build_mpich "$1"
  export PATH=$MPICH_PREFIX/bin:$PATH LD_LIBRARY_PATH=$MPICH_PREFIX/lib
  # MPICH must find dtpack through its own run path, as a user's does.
  [[ $ENGINE == dtpack ]] || LD_LIBRARY_PATH+=:$ENGINE_PREFIX/lib
  export HYDRA_LAUNCHER=fork HYDRA_IFACE=lo UCX_TLS=self,sm
}

require_mpich_and_engine_loaded() {
  require_loaded "$1" libmpi.so.12 "$MPICH_PREFIX/lib/libmpi.so.12"
  require_engine_loaded "$1"
}
