# shellcheck shell=bash
# The engine under test: installing it, selecting it, and checking that programs really load it.

build_yaksa() {
  local arch=$1 prefix=$2
  # The x86_64 build is the benchmark's baseline, so it gets every advantage. The i686 build is never timed.
  local options=(--enable-fast=O3 CFLAGS=-march=native)
  [[ $arch == x86_64 ]] || options=(--enable-fast=O0 --build=i686-linux-gnu CC=i686-linux-gnu-gcc)
  cp -a "$SOURCE/modules/yaksa/." .
  # Depth 2 is Yaksa's default; the depth 3 that MPICH's archive holds takes several times as long to build.
  ./autogen.sh --pup-max-nesting=2
  ./configure --prefix="$prefix" --disable-static --disable-dependency-tracking \
    --without-cuda --without-hip --without-ze "${options[@]}"
  make -j"$JOBS" install
}

# install_dtpack ARCH: once a run, so that the libraries always match the working tree.
install_dtpack() {
  local arch=$1 target=()
  [[ $arch == x86_64 ]] || target=(--target "$arch")
  [[ ! -e $RUN_DIR/dtpack-$arch-installed ]] || return 0
  # Building Rust's standard library changes the settings of all else in the same folder.
  [[ $arch != s390x ]] || local -x CARGO_TARGET_DIR=$CACHE/target-$arch
  (in_folder "$REPOSITORY" capi/install.sh "${target[@]}" "$CACHE/dtpack-$arch") >&2
  touch "$RUN_DIR/dtpack-$arch-installed"
}

arch_of_library() {
  case $(LC_ALL=C readelf -h "$1") in
    *X86-64*) echo x86_64 ;;
    *80386*) echo i686 ;;
  esac
}

# select_engine dtpack|yaksa|PREFIX ARCH: makes that engine available and sets ENGINE_PREFIX.
select_engine() {
  local engine=$1 arch=$2
  need_compiler "$arch"
  case $engine in
    dtpack)
      ENGINE_PREFIX=$CACHE/dtpack-$arch
      install_dtpack "$arch"
      ;;
    yaksa)
      ENGINE_PREFIX=$CACHE/yaksa-$arch
      need_source
      need_packages autoconf automake libtool python3
      cached "yaksa-$arch" build_yaksa "$arch"
      ;;
    *) ENGINE_PREFIX=$engine ;;
  esac
  local library=$ENGINE_PREFIX/lib/libyaksa.so.0
  [[ -e $library && -e $ENGINE_PREFIX/include/yaksa.h ]] ||
    die "$ENGINE_PREFIX lacks lib/libyaksa.so.0 or include/yaksa.h"
  [[ $(arch_of_library "$library") == "$arch" ]] || die "this step needs an $arch engine, which $library is not"
}

# require_loaded FILE SONAME EXPECTED: the loader must resolve FILE's dependency SONAME to the file EXPECTED.
require_loaded() {
  local found
  found=$(ldd "$1" | awk -v soname="$2" '$1 == soname {print $3}')
  [[ $found -ef $3 ]] || die "$1 loads ${found:-nothing} as $2, not $3"
}

require_engine_loaded() {
  require_loaded "$1" libyaksa.so.0 "$ENGINE_PREFIX/lib/libyaksa.so.0"
}
